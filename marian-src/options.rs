//! What Marian's CMake is told.

use guessmarian::Level;
use hpc_build::cuda::{Nvcc, Target};
use hpc_build::{Error, Prefix, Recipe, Result, feature, setting};

const ALWAYS: &str = "CMAKE_BUILD_TYPE=Slim CMAKE_POLICY_VERSION_MINIMUM=3.5 BUILD_SHARED_LIBS=OFF
    CMAKE_C_COMPILER_LAUNCHER={tree}/launch-c
    CMAKE_CXX_COMPILER_LAUNCHER={tree}/launch-cxx COMPILE_CPU=ON USE_SENTENCEPIECE=ON
    COMPILE_EXAMPLES=OFF COMPILE_SERVER=OFF COMPILE_TESTS=OFF USE_CCACHE=OFF USE_CUDNN=OFF USE_DOXYGEN=OFF
    USE_FBGEMM=OFF USE_STATIC_LIBS=OFF USE_TCMALLOC=OFF SPM_ENABLE_TCMALLOC=OFF";

/// Each is on by default, whatever the CPU.
const INSTRUCTIONS: [(&str, Level); 7] = [
    ("SSE2", Level::Sse42),
    ("SSE3", Level::Sse42),
    ("SSE4_1", Level::Sse42),
    ("SSE4_2", Level::Sse42),
    ("AVX", Level::Avx),
    ("AVX2", Level::Avx2),
    ("AVX512", Level::Avx512),
];

/// Marian's option for each range of compute capabilities. Later GPUs compile the last one's PTX.
const GPUS: [(&str, std::ops::Range<u32>); 5] = [
    ("PASCAL", 60..70),
    ("VOLTA", 70..75),
    ("TURING", 75..80),
    ("AMPERE", 80..86),
    ("AMPERE_RTX", 86..u32::MAX),
];

#[derive(Default)]
pub struct Options {
    pub cmake: Vec<String>,
    /// The macros that Marian must then define for its own files.
    pub macros: Vec<&'static str>,
    /// What Marian has no option for.
    pub cpu_flags: &'static str,
}

impl Options {
    pub fn choose(recipe: &Recipe) -> Result<Self> {
        let mut options =
            Self { macros: vec!["BLAS_FOUND", "USE_SENTENCEPIECE"], ..Self::default() };
        options.cmake.extend(ALWAYS.split_whitespace().map(str::to_owned));
        options.cpu()?;
        options.blas(&recipe.dependency("mkl")?, &recipe.dependency("hpc-openblas")?);
        options.switch("COMPILE_CUDA", feature("cuda"));
        if let Some(cuda) = recipe.optional_dependency("cuda-toolkit") {
            options.cuda(&cuda)?;
        }
        options.switch("USE_MPI", feature("mpi"));
        if let Some(mpi) = recipe.optional_dependency("openmpi") {
            options.set("MPI_C_COMPILER", format!("{mpi}/bin/mpicc"));
            options.set("MPI_CXX_COMPILER", format!("{mpi}/bin/mpicxx"));
            options.macros.push("MPI_FOUND");
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: impl std::fmt::Display) {
        self.cmake.push(format!("{name}={value}"));
    }

    fn switch(&mut self, name: &str, on: bool) {
        self.set(name, if on { "ON" } else { "OFF" });
    }

    fn cpu(&mut self) -> Result {
        let level = match setting("MARIAN_SRC_CPU")? {
            Some(_) if feature("native") => {
                return Err(Error::new(
                    "MARIAN_SRC_CPU and the feature `native` are both set; drop one",
                ));
            }
            Some(name) => {
                name.parse().map_err(|error| Error::new(format!("MARIAN_SRC_CPU: {error}")))?
            }
            None if feature("native") => Level::of_this_cpu().unwrap_or(Level::Sse42),
            None => Level::Sse42,
        };
        self.set("BUILD_ARCH", if feature("native") { "native" } else { "x86-64" });
        for (name, first) in INSTRUCTIONS {
            self.switch(&format!("COMPILE_{name}"), level >= first);
        }
        self.cpu_flags = level.compiler_flags();
        Ok(())
    }

    fn blas(&mut self, mkl: &Prefix, openblas: &Prefix) {
        let has_mkl = mkl.include().join("mkl.h").exists();
        self.switch("USE_MKL", has_mkl);
        if has_mkl {
            self.set("MKL_ROOT", mkl);
            self.set("CMAKE_PREFIX_PATH", mkl);
            self.macros.push("MKL_FOUND");
        } else {
            self.set("BLA_VENDOR", "OpenBLAS");
            self.set("CMAKE_PREFIX_PATH", openblas);
        }
    }

    fn cuda(&mut self, cuda: &Prefix) -> Result {
        // The toolkit's own library directory, whichever layout it has.
        let runtime = cuda.lib().join("libcudart_static.a").canonicalize().unwrap_or_default();
        let library = |name: &str| runtime.with_file_name(format!("lib{name}.so"));
        for name in ["cublas", "cublasLt", "curand", "cusparse"] {
            if !library(name).exists() {
                let advice = "set CUDA_HOME to a full toolkit";
                return Err(Error::new(format!("Marian needs CUDA's lib{name}.so: {advice}")));
            }
            self.set(&format!("CUDA_{name}_LIBRARY"), library(name).display());
        }
        self.set("CUDA_TOOLKIT_ROOT_DIR", format!("{cuda}/toolkit"));
        let nvcc = Nvcc::of(cuda.root())?;
        let is_before_13 = nvcc.version.0 < 13;
        let named = setting("CUDA_ARCHS")?.map(|_| Target::choose(&nvcc)).transpose()?;
        for (name, range) in GPUS {
            let is_wanted = match &named {
                Some(targets) => targets.iter().any(|target| range.contains(&target.capability)),
                None => is_before_13 || range.start >= 75,
            };
            self.switch(&format!("COMPILE_{name}"), is_wanted);
        }
        self.switch("COMPILE_KEPLER", false);
        self.switch("COMPILE_MAXWELL", false);
        // Marian's fork of NCCL is years older than CUDA 13.
        self.switch("USE_NCCL", is_before_13);
        self.macros.push("CUDA_FOUND");
        Ok(())
    }
}
