//! Which of the user's compiler flags a build keeps.

/// Keeps hardening, debugging and CPU flags. Drops those that would pull in another install,
/// leave code unoptimised or tied to this CPU, or make objects that rustc cannot link.
pub fn portable(flags: Vec<String>) -> Vec<String> {
    const TAKE_A_PATH: [&str; 5] = ["-I", "-L", "-isystem", "-idirafter", "-iquote"];
    const DROPPED: [&str; 11] = [
        "-O",
        "-w",
        "-W",
        "-flto",
        "-ffat-lto",
        "-fPIE",
        "-fpie",
        "-pie",
        "-static",
        "-fvisibility",
        "-std=",
    ];
    let mut kept = Vec::new();
    let mut flags = flags.into_iter();
    while let Some(flag) = flags.next() {
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|start| flag.starts_with(start));
        if TAKE_A_PATH.contains(&flag.as_str()) {
            flags.next();
        } else if starts_with(&["-Wp,-D", "-Wp,-U", "-Wl,-z,"])
            || !(starts_with(&TAKE_A_PATH) || starts_with(&DROPPED) || flag.ends_with("=native"))
        {
            kept.push(flag);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_flags_survive_in_any_order() {
        let kept =
            ["-g", "-fstack-protector-strong", "-Wp,-D_FORTIFY_SOURCE=2", "-march=x86-64-v3"];
        let dropped = ["-Og", "-flto=auto", "-isystem /conda/include", "-I/opt", "-march=native"];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100 {
            let mut all = [&kept[..], &dropped].concat();
            random.shuffle(&mut all);
            let words = shlex::split(&all.join(" ")).unwrap();
            all.retain(|flag| kept.contains(flag));
            assert_eq!(portable(words), all);
        }
    }
}
