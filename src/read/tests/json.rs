use crate::rows::cells_of;
use lrid_core::seeded::Seeded;
use lrid_read::fault::Cause;
use lrid_read::request::Request;

fn written(rows: usize) -> (Vec<String>, Vec<[String; 2]>) {
    let mut random = Seeded(1);
    let texts = [("],[", "],["), (r#"\"},{"#, "\"},{"), (r"\\", "\\"), (r"\ud83d", r"\ud83d")];
    let row = |nth: usize| {
        let ((text, meant), label) = (texts[random.below(texts.len())], nth % 3);
        (format!(r#"{{"text": "{text}", "label": {label}}}"#), [meant.into(), label.to_string()])
    };
    (0..rows).map(row).unzip()
}

#[test]
fn each_framing_is_read_back_across_blocks() {
    let (objects, rows) = written(30_000);
    for text in [
        objects.join("\n"),
        objects.join("\n").replace(", \"label", ",\n\"label"),
        format!("[{}]", objects.join(",")),
        format!("[\r\n{}\r\n]\r\n", objects.join(",\r\n")),
        format!("{{\"v\": 1, \"data\": [\n{}], \"more\": {{}}}}", objects.join("\n,")),
    ] {
        let read = cells_of("a.json", &text, &Request::default());
        assert_eq!(read.unwrap(), rows, "{}", &text[..40]);
    }
}

#[test]
fn an_array_that_is_cut_off_anywhere_is_a_fault() {
    for rows in [3, 20_000] {
        let text = format!("[{}]", written(rows).0.join(",\n"));
        for lost in 1..70 {
            let fault = cells_of("a", &text[..text.len() - lost], &Request::default());
            assert!(matches!(*fault.unwrap_err().cause, Cause::BrokenJson { .. }), "{lost}");
        }
    }
}
