//! The files that describe pictures, with any content.

#[path = "../../../fuzz/src/legends.rs"]
mod legends;

const TEXTS: [&str; 7] = [
    "names: [cat, é]\npath: ../yolo\ntrain: train.txt\nval: [./images, /x/labels]\n",
    "./images/a.jpg\nC:\\é\\images\\b.jpg\n",
    "cat/a.jpg\nb\n",
    "file,label,split\ncat/a.jpg,x,train\nb.jpg,y,val\nc,x,\n",
    "path,split\na.jpg,train\nb.jpg,trainval\nc.jpg,test\n",
    "# label:color\nleaf:40,120,30::\né:#00ff00\n",
    "0 cat\n1 é\n",
];

#[test]
fn every_cut_and_every_lost_byte_leaves_each_file_in_its_place() {
    for text in TEXTS.map(str::as_bytes) {
        for at in 0..text.len() {
            legends::check(&text[..=at]);
            legends::check(&[&text[..at], &text[at + 1..]].concat());
        }
    }
}
