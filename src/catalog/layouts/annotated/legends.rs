//! The names of classes that lie beside annotations, in a YAML file or a file of lines.

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_read::limits::MAX_YAML_BYTES;
use lrid_read::nested::yaml;
use lrid_read::splits::split_named;
use lrid_read::text::shown;
use lrid_store::tree::{FileId, FolderId, Tree};

use super::groups::Group;
use super::legend_tables::{LegendTable, legend_table};
use super::words::{Pattern, has_extension};
use super::{fail_all, texts};
use crate::dataset::{ClassNames, Content, Dataset};
use crate::finder::Finder;
use crate::kinds::Kind;

pub const LEGEND: &str = "it names the classes";
/// The likeliest first.
pub const NAMES_FILES: [&str; 5] =
    ["classes.txt", "obj.names", "class_names.txt", "_darknet.labels", "labels.txt"];
/// These may have a code or a colour for each name.
const TABLE_FILES: [&str; 10] = [
    "labelmap.txt",
    "label_map.txt",
    "label_list.txt",
    "label_colors.txt",
    "label_colours.txt",
    "_classes.csv",
    "classes.csv",
    "class_dict.csv",
    "labels_class_dict.csv",
    "legend.csv",
];
const USUAL_YAML: [&str; 4] = ["data.yaml", "dataset.yaml", "data.yml", "dataset.yml"];
/// A YAML with `nc` and no names declares at most so many classes.
const MOST_UNNAMED: i64 = 100_000;
/// Enough to be over the limit in UTF-16 too.
pub const READ_BYTES: usize = 2 * MAX_YAML_BYTES + 4;

static DECLARES: Pattern =
    Pattern::anywhere(r#"(?m)(?:^|[{,\r])[ \t]*["']?(?-i:names|nc|classes)["']?[ \t]*:"#);
/// A `labels.txt` may as well be the labels of a picture, or a table.
static ROW: Pattern = Pattern::anywhere(r"\d[\s,]+-?\d|\t");

/// What one file says of a data set.
#[derive(Debug, Clone)]
pub struct Legend {
    pub file: FileId,
    /// Or else what is wrong with the file. An empty file of lines has no names.
    pub names: std::result::Result<ClassNames, String>,
    /// The same names by their colours, if it gives any.
    colours: ClassNames,
    /// `None` for a file of lines.
    pub paths: Option<Paths>,
}

/// Where a YAML file says that the pictures are.
#[derive(Debug, Clone, Default)]
pub struct Paths {
    /// What the others start from.
    pub base: String,
    pub splits: Vec<(&'static str, String)>,
}

pub fn is_yaml(name: &str) -> bool {
    has_extension(name, "yaml") || has_extension(name, "yml")
}

/// The names and the paths in a YAML file. `None` unless it speaks of classes.
pub fn parse_yaml(text: &str) -> lrid_read::fault::Result<Option<(ClassNames, Paths)>> {
    let settings = yaml::settings(text.as_bytes())?;
    let (mut paths, mut count) = (Paths::default(), 0);
    for (key, value) in settings.texts {
        let is_null = matches!(&*value, "" | "~" | "null");
        match (&*key, split_named(&key)) {
            _ if is_null => {}
            ("path", _) => paths.base = value,
            ("nc", _) => count = value.parse().unwrap_or(0),
            (_, Some(split)) => paths.splits.push((split, value)),
            _ => {}
        }
    }
    let mut names = settings.names.unwrap_or_default();
    if names.is_empty() && !paths.splits.is_empty() && count <= MOST_UNNAMED {
        names.extend((0..count).map(|code| (code, code.to_string())));
    }
    Ok((!names.is_empty()).then(|| (names.into(), paths)))
}

fn from_yaml(
    tree: &Tree,
    file: FileId,
    text: std::result::Result<String, String>,
) -> Option<Legend> {
    let is_usual = USUAL_YAML.contains(&&*tree.files[file].name);
    let error = match text {
        Err(error) if is_usual => error,
        Ok(text) if is_usual && text.trim().is_empty() => {
            format!("{}: the file is empty: add the names of the classes", tree.path(file))
        }
        Ok(text) if is_usual || DECLARES.matches(&text) => match parse_yaml(&text) {
            Ok(found) => {
                return found.map(|(names, paths)| Legend {
                    file,
                    names: Ok(names),
                    colours: ClassNames::default(),
                    paths: Some(paths),
                });
            }
            Err(fault) => format!("{}: {fault}", tree.path(file)),
        },
        _ => return None,
    };
    Some(Legend {
        file,
        names: Err(error),
        colours: ClassNames::default(),
        paths: Some(Paths::default()),
    })
}

fn from_lines(
    name: &str,
    file: FileId,
    text: std::result::Result<String, String>,
) -> Option<Legend> {
    // In a plain list of names, `10 rupees` is a name.
    let is_meant = |table: &LegendTable| {
        TABLE_FILES.contains(&name) || table.codes[0].0 == 0 && (table.codes.len() > 1)
    };
    if let Some(LegendTable { codes, colours }) =
        text.as_deref().ok().and_then(legend_table).filter(is_meant)
    {
        return Some(Legend { file, names: Ok(codes), colours, paths: None });
    } else if has_extension(name, "csv") && text.is_ok() {
        return None;
    }
    let names = text.map(|text| {
        let text = text.replace("\r\n", "\n");
        let lines = (0..).zip(text.split(['\n', '\r']).map(|line| line.trim().to_owned()));
        lines.filter(|(_, name)| !name.is_empty()).collect::<ClassNames>()
    });
    let is_table = names.as_ref().is_ok_and(|it| it.first().is_some_and(|it| ROW.matches(&it.1)));
    (!is_table).then_some(Legend { file, names, colours: ClassNames::default(), paths: None })
}

/// The legends of some folders, each folder's likeliest first.
#[derive(Default)]
pub struct Legends(HashMap<FolderId, Vec<Legend>>);

impl Legends {
    /// Those in the folders of the groups, up to their roots, and in `more` folders.
    pub fn read(finder: &Finder, groups: &[Group], more: &[FolderId]) -> Result<Self> {
        let tree = finder.tree;
        let around = groups.iter().flat_map(|group| {
            group.members.iter().flat_map(|member| up_to(tree, member.folder, member.place.root))
        });
        let folders: HashSet<_> = around.chain(more.iter().copied()).collect();
        let files: Vec<_> = folders.into_iter().flat_map(|it| legend_files(finder, it)).collect();
        let mut legends = Self::default();
        for (&file, text) in files.iter().zip(texts(finder, &files, READ_BYTES)?) {
            let own = &tree.files[file];
            let legend = if is_yaml(&own.name) {
                from_yaml(tree, file, text)
            } else {
                from_lines(&own.name, file, text)
            };
            legends.0.entry(own.folder).or_default().extend(legend);
        }
        Ok(legends)
    }

    pub fn in_folder(&self, folder: FolderId) -> &[Legend] {
        self.0.get(&folder).map_or(&[], Vec::as_slice)
    }

    /// The names by code of each legend that has colours, and its names by colour.
    pub fn colours(&self) -> impl Iterator<Item = (&ClassNames, &ClassNames)> {
        let all = self.0.values().flatten().filter(|legend| !legend.colours.is_empty());
        all.filter_map(|legend| Some((legend.names.as_ref().ok()?, &legend.colours)))
    }

    /// Gives each part its names: those of `declared`, else of the nearest YAML file up to the
    /// root, else of the nearest file of lines, else those of the other parts.
    pub fn name_classes(
        &self,
        tree: &Tree,
        root: FolderId,
        declared: Option<&Legend>,
        dataset: &mut Dataset,
    ) {
        let (mut used, mut rivals, mut chosen) = (HashSet::default(), None, Vec::new());
        for part in &dataset.parts {
            let (Content::Annotations { .. }, [file, ..]) = (&part.content, part.files()) else {
                chosen.push(None);
                continue;
            };
            let folders = up_to(tree, tree.files[*file].folder, root);
            let mut near: Vec<_> = folders.flat_map(|folder| self.in_folder(folder)).collect();
            // A YAML file with splits of its own describes another data set.
            let has_splits =
                |it: &Legend| it.paths.as_ref().is_some_and(|it| !it.splits.is_empty());
            near.retain(|legend| declared.is_none() || !has_splits(legend));
            near.sort_by_key(|legend| legend.paths.is_none());
            near.splice(..0, declared);
            let new = near.iter().filter(|legend| used.insert(legend.file));
            dataset.used.extend(new.map(|legend| (legend.file, LEGEND)));
            near.retain(|legend| !legend.names.as_ref().is_ok_and(|names| names.is_empty()));
            let is_rival = |it: &&&Legend| it.names.is_ok() && it.names != near[0].names;
            rivals =
                rivals.or_else(|| near.iter().find(is_rival).map(|it| [near[0].file, it.file]));
            chosen.push(near.first().copied());
        }
        if let Some(files) = rivals {
            let start = &tree.folders[root].path;
            let [taken, rival] = files
                .map(|it| tree.path(it))
                .map(|it| shown(it.strip_prefix(start).unwrap_or(&it)));
            dataset.notes.push(format!("the names are those of {taken}, and {rival} has others"));
        }
        let Some(first) = chosen.iter().flatten().next().copied() else { return };
        for (part, own) in dataset.parts.iter_mut().zip(&chosen) {
            match &own.unwrap_or(first).names {
                Ok(names) if matches!(part.content, Content::Annotations { .. }) => {
                    part.class_names = Some(names.clone());
                }
                Err(error) if own.is_some() => {
                    dataset.errors.push((part.split.clone(), error.clone()));
                }
                _ => {}
            }
        }
        if let (Err(error), true) =
            (&first.names, chosen.iter().flatten().all(|it| it.file == first.file))
        {
            fail_all(dataset, error);
        }
    }
}

/// The lists of class names in a folder.
pub fn names_files(tree: &Tree, folder: FolderId) -> impl Iterator<Item = FileId> {
    NAMES_FILES.iter().chain(&TABLE_FILES).filter_map(move |name| tree.file_in(folder, name))
}

/// The files of a folder that may be legends, the likeliest first.
fn legend_files(finder: &Finder, folder: FolderId) -> Vec<FileId> {
    let tree = finder.tree;
    let name = |file: FileId| &*tree.files[file].name;
    let files = tree.folders[folder].files.clone();
    let files = files.filter(|&it| !matches!(finder.kinds[it], Kind::Hidden | Kind::Media));
    let mut found: Vec<_> = files.clone().filter(|&file| is_yaml(name(file))).collect();
    found.sort_by_key(|&file| !USUAL_YAML.contains(&name(file)));
    let usual: Vec<_> = names_files(tree, folder).collect();
    let darknet: Vec<_> = files.filter(|&file| has_extension(name(file), "names")).collect();
    found.extend(if usual.is_empty() && darknet.len() == 1 { darknet } else { usual });
    found
}

/// A folder and those above it as far as `root`, or the folder and `root` if it lies elsewhere.
fn up_to(tree: &Tree, folder: FolderId, root: FolderId) -> impl Iterator<Item = FolderId> {
    let is_inside = tree.above(folder).any(|it| it == root);
    let below = tree.above(folder).take_while(move |&it| it != root && (is_inside || it == folder));
    below.chain([root])
}
