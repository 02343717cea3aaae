//! Translates the file `input` into `output` through the Rust API, and tries that API's errors.

use marian_src::{Decoder, Error};
use std::fs;

const MODEL: [&str; 8] =
    ["-m", "model.npz", "-v", "source.yml", "target.yml", "--beam-size=1", "--workspace=64", "--quiet"];

fn main() {
    let text = fs::read_to_string("input").unwrap();
    let sentences: Vec<&str> = text.lines().collect();
    let mut batched = Decoder::start_batched(MODEL, 64.try_into().unwrap()).unwrap();
    let all = batched.translate(&sentences).unwrap();
    fs::write("output", all.join("\n") + "\n").unwrap();

    for decoder in [&mut batched, &mut Decoder::start(MODEL).unwrap()] {
        assert_eq!(decoder.translate(&sentences[..3]).unwrap(), all[..3]);
        assert!(matches!(decoder.translate(&["w1", "w2\nw3"]), Err(Error::LineBreak(1))));
        assert_eq!(decoder.translate(&[""; 0]).unwrap().len(), 0);
        // Marian's own limit is 1000 words.
        let answers = decoder.translate(&["", &"w1 ".repeat(1001), sentences[7]]).unwrap();
        assert_eq!((&*answers[0], &answers[2]), ("", &all[7]));
    }
    assert!(matches!(Decoder::start(["--n-best"]), Err(Error::ReservedOption(_))));
    let mut doomed = Decoder::start(MODEL.map(|arg| arg.replace("model", "absent"))).unwrap();
    for _ in 0..2 {
        println!("{}", doomed.translate(&sentences).unwrap_err());
    }
}
