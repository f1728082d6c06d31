use lrid_read::fault::{Cause, Result};
use lrid_read::request::Request;

use crate::rows::{Cells, cells_of};

fn read(header: &str, values: &[f64]) -> Result<Cells> {
    let start = [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    let values = values.iter().flat_map(|value| value.to_le_bytes());
    let bytes: Vec<_> = start.concat().into_iter().chain(values).collect();
    cells_of("y.npy", bytes, &Request::default())
}

#[test]
fn a_row_gives_its_class_only_if_it_has_one() {
    // As Python 2 wrote it.
    let header = "{'descr': u'<f8', 'fortran_order': False, 'shape': (3001L, 3L,), '\\xe9\\'': 1}";
    let last_class = |row: [f64; 3]| {
        let values = [[0.0, 1.0, 0.0].repeat(3000), row.to_vec()].concat();
        read(header, &values).map(|rows| rows[3000][0].clone())
    };
    assert_eq!(last_class([0.0, 1.0, 0.0]).unwrap(), "1");
    assert_eq!(last_class([-1.0, -1.0, 1.0]).unwrap(), "2");
    assert_eq!(last_class([0.4, 0.4, 0.2]).unwrap(), "0");
    assert_eq!(last_class([0.0; 3]).unwrap(), "");
    for row in [[1.0, 1.0, 0.0], [0.0, 2.0, 0.0], [1.5, -0.5, 0.0], [f64::NAN, 1.0, 0.0]] {
        assert!(matches!(*last_class(row).unwrap_err().cause, Cause::NotOneHot { .. }), "{row:?}");
    }
}

#[test]
fn a_header_that_is_no_literal_is_refused() {
    for shape in ["", "(1 2)", "(1,", "'a", "(-1,)", "f(1)", "() x", &"(".repeat(60_000)] {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}");
        let fault = read(&header, &[1.0]).unwrap_err();
        assert!(fault.to_string().contains("its header is not that of an array"), "{shape}");
    }
}
