//! The text form and the verifier.

use warploom_isa::Module;

const EVERY_FORM: &str = include_str!("every_form.isa");

fn problem(body: &str) -> String {
    match format!("kernel \"k\"\n{body}").parse::<Module>() {
        Ok(module) => module
            .verify()
            .map_or_else(|e| e.to_string(), |()| "none".into()),
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_form_verifies_and_prints_as_written() {
    let module: Module = EVERY_FORM.parse().unwrap();
    module.verify().unwrap();
    assert_eq!(module.to_string(), EVERY_FORM);
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", EVERY_FORM.replace('\n', "\r\n"));
    assert_eq!(saved.parse::<Module>(), EVERY_FORM.parse());
}

#[test]
fn text_cut_anywhere_gives_a_module_or_an_error() {
    let cuts = (0..EVERY_FORM.len()).map(|end| EVERY_FORM[..end].parse::<Module>());
    let whole = cuts.flatten().filter(|module| !module.kernels.is_empty());
    assert_eq!(whole.filter(|module| module.verify().is_ok()).count(), 1);
}

#[test]
fn mistakes_are_named_with_their_place() {
    let problems = [
        "b0:\n r0 = frobnicate.u32 1\n exit",
        "b0:\n r0 = load.local.u32 [r1 + r2]\n exit",
        "b0:\n r0 = add.u32 d0, 1\n exit",
        "b0:\n r0 = floor.u32 1\n exit",
        "b0:\n ur0 = add.u32 r0, 1\n exit",
        "b0:\n jump b7",
        "b0:\n barrier",
        "input ur0 = work_dim\nb0:\n ur0 = mov.u32 1\n exit",
    ];
    insta::assert_snapshot!(problems.map(problem).join("\n"));
}
