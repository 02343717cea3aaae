//! The verbs providers that the recipe builds.

use hpc_build::{Build, Inputs, Result, Step, files, warn};

/// Providers with an API of their own, and so a library of their own.
pub const WITH_API: [&str; 5] = ["efa", "hns", "mana", "mlx4", "mlx5"];
pub const MODULES: [&str; 12] = [
    "bnxt_re",
    "cxgb4",
    "erdma",
    "hfi1verbs",
    "ipathverbs",
    "irdma",
    "mthca",
    "ocrdma",
    "qedr",
    "rxe",
    "siw",
    "vmw_pvrdma",
];

/// Warns of each provider that another release has, and the lists above do not.
pub struct NameUnknownProviders;

impl Step for NameUnknownProviders {
    fn describe(&self, _: &mut Inputs) {}

    fn run(&self, build: &Build) -> Result {
        for dir in files::list(&build.tree.join("providers"))? {
            let name = files::name(&dir);
            if !WITH_API.contains(&name) && !MODULES.contains(&name) {
                warn(format_args!(
                    "the provider {name} is left out; HPC_SRC_BUILD=plain builds it"
                ));
            }
        }
        Ok(())
    }
}
