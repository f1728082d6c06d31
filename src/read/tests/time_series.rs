use crate::rows::cells_of;
use lrid_read::request::{Purpose, Request};

#[test]
fn each_step_is_a_feature() {
    let text = "@timeStamps true\n@classLabel true up\n@data\n\
                (0:00,1),(0:01,?):(0:00,2):UP\n(0:00,3):(0:00,4):up";
    let request = Request { purpose: Purpose::Features, ..Request::default() };
    let rows = [["1", "", "2", "up"], ["3", "", "4", "up"]];
    assert_eq!(cells_of("a", text, &request).unwrap(), rows);
}
