//! The compiler flags of NCCL's own Makefiles.

use hpc_build::cuda::{Nvcc, Target};

const DEFINES: &str = "-DNCCL_OS_LINUX -DDOCA_VERBS_USE_CUDA_WRAPPER -DDOCA_VERBS_USE_NET_WRAPPER";
const DEVICE: &str =
    "--expt-extended-lambda -Xfatbin -compress-all -Xcompiler -fPIC,-fvisibility=hidden
    -Isrc/device -Isrc -Ibuild/include -Isrc/include -Isrc/include/plugin";
const HOST: &str = "-fvisibility=hidden -DPROFAPI -DNCCL_GIN_PROXY_ENABLE=1 -Isrc -Ibuild/include -Ibuild/obj/include
    -Isrc/include -Isrc/include/plugin -Isrc/transport/net_ib/gdaki/doca-gpunetio/include";

pub struct Flags {
    version: (u32, u32),
    targets: Vec<Target>,
}

fn words(lists: &[&str]) -> Vec<String> {
    lists.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned).collect()
}

impl Flags {
    pub fn new(nvcc: &Nvcc, targets: Vec<Target>) -> Self {
        Self { version: nvcc.version, targets }
    }

    fn standard(&self) -> &'static str {
        if self.version.0 >= 13 { "-std=c++17" } else { "-std=c++14" }
    }

    fn gencode(&self) -> String {
        self.targets.iter().map(Target::gencode).collect::<Vec<_>>().join(" ")
    }

    pub fn host(&self) -> Vec<String> {
        let version = format!("-DCUDA_MAJOR={} -DCUDA_MINOR={}", self.version.0, self.version.1);
        words(&[HOST, DEFINES, self.standard(), &version])
    }

    /// For the ordinary kernels and the device link, followed by `mode`.
    pub fn kernels(&self, mode: &str) -> Vec<String> {
        words(&[
            DEVICE,
            DEFINES,
            self.standard(),
            &self.gencode(),
            "-O3 -Xptxas -maxrregcount=96",
            mode,
        ])
    }

    /// For the symmetric kernels, compiled for `gencode` or else for all targets.
    pub fn symmetric(&self, gencode: Option<&str>) -> Vec<String> {
        words(&[
            DEVICE,
            self.standard(),
            gencode.unwrap_or(&self.gencode()),
            "-Xptxas -maxrregcount=128 -dw",
        ])
    }

    /// The target of the 8-bit multicast kernels, which run only on the sm_100 family. Upstream
    /// builds them whatever was asked for.
    pub fn blackwell(&self) -> Option<&'static str> {
        self.targets.iter().any(|target| target.capability / 10 == 10).then_some(
            if self.version >= (12, 9) {
                "-gencode=arch=compute_100f,code=sm_100f"
            } else {
                "-gencode=arch=compute_100a,code=sm_100a"
            },
        )
    }
}
