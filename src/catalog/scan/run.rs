//! The one pipeline: it hands out jobs, takes their counts back, and gives finished data sets.
//!
//! It does not know where a job is done: here, on a cluster, or earlier and kept in a cache.

use std::collections::{BTreeMap, VecDeque};

use lrid_core::error::Result;
use lrid_core::parallel::Stop;
use lrid_read::request::Request;
use lrid_store::Stores;
use lrid_store::tree::Tree;

use super::counted::Counted;
use super::draft::Draft;
use super::finished::Finished;
use super::gather::{Gathering, gather};
use super::item_key;
use super::jobs::{JobId, Jobs, Load, Reads};
use super::label_defaults::LabelSettings;
use super::twins::without_copies;
use crate::catalog::{BY_SETTINGS, Catalog, shows_larger_datasets};
use crate::dataset::Dataset;
use crate::layouts::LAYOUTS;
use crate::outcomes::Outcomes;
use crate::rules::{Matches, Rules};
use lrid_read::fault::{Cause, Fault, JsonShape};

const UNLABELLED: &str = "it describes files that hold no labelled rows";

#[derive(Default)]
pub struct Settings {
    pub request: Request,
    /// Whether files are grouped into data sets with splits, as in `audit`.
    pub by_split: bool,
    pub layout: Option<String>,
    pub rules: Rules,
    /// One for each number that a rule has. The first serves data sets that match none.
    pub labels: Vec<LabelSettings>,
}

pub struct Run {
    pub stores: Stores,
    pub tree: Tree,
    pub outcomes: Outcomes,
    pub settings: Settings,
    pub matches: Matches,
    drafts: Vec<Option<Box<Draft>>>,
    /// For each job, its draft and its piece there.
    owners: Vec<(usize, usize)>,
    untaken: Jobs,
    unfinished: usize,
    /// By the number of their rule on labels.
    finished: BTreeMap<usize, VecDeque<Finished>>,
    /// In `score`, the files that hold no labelled rows. They get rows if nothing else does.
    non_data: Option<Vec<Draft>>,
    /// The names of the data sets whose class folders are all empty.
    unfilled: Vec<String>,
    /// By their place, the data sets that may be one in several formats. They wait for all to be read.
    twins: BTreeMap<String, Vec<Draft>>,
}

impl Run {
    pub fn new(
        mut catalog: Catalog,
        settings: Settings,
        threads: usize,
        stop: &Stop,
    ) -> Result<Self> {
        if settings.by_split {
            catalog.find_datasets(settings.layout.as_deref(), &settings.rules, threads, stop)?;
        } else {
            catalog.find_files(threads, stop)?;
        }
        let Catalog { stores, tree, claims, datasets, .. } = catalog;
        let is_unfilled = |it: &&Dataset| {
            it.layout == "folders" && it.parts.iter().all(|it| it.files().is_empty())
        };
        let mut run = Self {
            unfilled: datasets
                .iter()
                .filter(is_unfilled)
                .map(|it| format!("{}/", it.name))
                .collect(),
            outcomes: Outcomes::new(&tree, &claims),
            matches: Matches::new(&settings.rules, &tree),
            non_data: (!settings.by_split).then(Vec::new),
            twins: BTreeMap::new(),
            drafts: Vec::new(),
            owners: Vec::new(),
            untaken: Jobs::new(),
            // The last step waits until all are added.
            unfinished: 1,
            finished: BTreeMap::new(),
            stores,
            tree,
            settings,
        };
        for (place, dataset) in datasets.into_iter().enumerate() {
            stop.check()?;
            run.add(place, dataset);
        }
        run.count_down();
        Ok(run)
    }

    fn add(&mut self, place: usize, dataset: Dataset) {
        let Settings { rules, request, .. } = &self.settings;
        let draft = Draft {
            place,
            ..Draft::new(
                dataset,
                &self.tree,
                &self.stores,
                rules,
                &mut self.matches,
                request.target.is_some(),
            )
        };
        if draft.rule.is_some_and(|rule| rules.list[rule].skip) {
            self.outcomes.skip(&draft.files(), BY_SETTINGS);
            return self.matches.skipped.push(draft.dataset.name);
        }
        let pending = (0..draft.pieces.len()).filter(|nth| draft.pieces[*nth].is_pending).collect();
        self.unfinished += 1;
        self.wait_for(draft, pending);
    }

    fn wait_for(&mut self, mut draft: Draft, pieces: Vec<usize>) {
        if pieces.is_empty() {
            return self.settle(draft);
        }
        draft.pending = pieces.len();
        for nth in pieces {
            self.untaken.push_back((self.owners.len(), draft.pieces[nth].job.clone()));
            self.owners.push((self.drafts.len(), nth));
        }
        self.drafts.push(Some(Box::new(draft)));
    }

    /// Those that are not yet handed out. Their counts may call for more.
    pub fn take_jobs(&mut self) -> Jobs {
        let mut jobs = std::mem::take(&mut self.untaken);
        jobs.make_contiguous().sort_by_cached_key(|(_, job)| {
            let first = job.members().first().map(|name| [&*job.path, name].concat());
            self.stores.order(first.as_deref().unwrap_or(&job.path))
        });
        jobs
    }

    /// Whether a job that was handed out still needs doing.
    pub fn wants(&self, job: JobId) -> bool {
        let piece = self
            .owners
            .get(job)
            .and_then(|&(draft, nth)| self.drafts[draft].as_ref()?.pieces.get(nth));
        piece.is_some_and(|piece| piece.is_pending)
    }

    /// Returns whether some jobs that are still out have ceased to be wanted.
    pub fn deliver(&mut self, reads: Reads, stop: &Stop) -> Result<bool> {
        let mut has_dropped = false;
        for (job, counts) in reads {
            if !self.wants(job) {
                continue;
            }
            let (at, nth) = self.owners[job];
            if let Some(draft) = &mut self.drafts[at] {
                (draft.pieces[nth].counts, draft.pieces[nth].is_pending) = (counts, false);
                draft.pending -= 1;
                let is_alone = draft.pieces.len() == 1;
                draft.pieces[nth].name_items(&self.tree, is_alone);
                has_dropped |= draft.hold_to_limit(nth, !self.settings.request.by.is_empty())?;
            }
            if let Some(draft) = self.drafts[at].take_if(|draft| draft.pending == 0) {
                stop.check()?;
                self.settle(*draft);
            }
        }
        Ok(has_dropped)
    }

    /// All its pieces are read. It is finished, falls into several, or waits for a second reading.
    fn settle(&mut self, mut draft: Draft) {
        let had_pieces = !draft.pieces.is_empty();
        let mut others = draft.settle_homes();
        for piece in draft.take_non_data() {
            let reason = piece.counts.failure.as_ref().map_or("", |failure| &failure.message);
            self.outcomes.skip(&piece.files, reason);
            if let Some(non_data) = &mut self.non_data {
                non_data.push(draft.offshoot(vec![piece]));
            }
        }
        others.extend(draft.settle_wholes(&mut self.outcomes));
        draft.settle_target(self.settings.request.target.is_some());
        let stale = draft.renew_stale();
        if stale.is_empty() {
            others.extend(draft.separate());
        }
        self.unfinished += others.len();
        for other in others {
            self.settle(other);
        }
        if !stale.is_empty() {
            return self.wait_for(draft, stale);
        }
        if had_pieces
            && draft.pieces.is_empty()
            && draft.dataset.parts.is_empty()
            && draft.dataset.errors.is_empty()
        {
            self.outcomes.skip(&draft.files(), UNLABELLED);
        } else if let Some(reason) = draft.reason_to_skip(&self.tree) {
            self.outcomes.skip(&draft.files(), UNLABELLED);
            draft.pieces.iter().for_each(|piece| self.outcomes.skip(&piece.files, &reason));
        } else {
            draft.reconcile_masks();
            draft.name_classes();
            self.non_data = None;
            match &draft.dataset.twin {
                Some(twin) => self.twins.entry(twin.place.clone()).or_default().push(draft),
                None => self.finish(draft),
            }
        }
        self.count_down();
    }

    fn finish(&mut self, draft: Draft) {
        let Settings { by_split, rules, .. } = &self.settings;
        let labels = draft.rule.map_or(0, |rule| rules.list[rule].labels);
        let item_key = item_key::asked(&self.settings.request);
        let items = item_key.map(|(key, _)| (key + usize::from(*by_split), &self.tree));
        let finished = draft.finish(*by_split, self.keys(), items, &mut self.outcomes);
        self.finished.entry(labels).or_default().push_back(finished);
    }

    /// After the last data set, a path that has given nothing gets a row that says so.
    fn count_down(&mut self) {
        self.unfinished -= 1;
        if self.unfinished > 0 {
            return;
        }
        for twins in std::mem::take(&mut self.twins).into_values() {
            for draft in without_copies(twins, &mut self.outcomes) {
                self.finish(draft);
            }
        }
        self.non_data.take().into_iter().flatten().for_each(|draft| self.finish(draft));
        let layout =
            LAYOUTS.iter().map(|it| it.0).find(|it| Some(*it) == self.settings.layout.as_deref());
        let kind = layout.map(|name| format!(" of the layout {name}")).unwrap_or_default();
        let error =
            format!("no data set{kind} was found: name a file to have it read, or pass --layout");
        let given = self.tree.given.iter().filter(|_| self.settings.by_split);
        let barren =
            given.filter(|given| !given.files.iter().any(|it| self.outcomes.is_placed(*it)));
        let barren = barren.filter(|it| {
            !self
                .unfilled
                .iter()
                .any(|name| name.starts_with(&it.root) || it.root.starts_with(name))
        });
        let barren: Vec<_> =
            barren.map(|it| Dataset::failed(&it.text, layout.unwrap_or("table"), &error)).collect();
        for dataset in barren {
            self.finish(Draft { dataset, ..Draft::default() });
        }
    }

    /// Whether some files are parts of a data set, which `score` has taken apart or skipped.
    pub fn has_larger_datasets(&self) -> bool {
        let coco = Fault::from(Cause::NoJsonRows(JsonShape::Coco)).to_string();
        let is_coco = |file| !self.outcomes.is_placed(file) && self.outcomes.reason(file) == coco;
        shows_larger_datasets(&self.tree) || (0..self.tree.files.len()).any(is_coco)
    }

    fn keys(&self) -> usize {
        usize::from(self.settings.by_split) + self.settings.request.by.len()
    }

    /// Some finished data sets that share a rule on labels, after the number of that rule.
    pub fn next_batch(&mut self, stop: &Stop) -> Result<Option<(usize, Counted)>> {
        let Some((rule, mut waiting)) = self.finished.pop_first() else {
            return Ok(None);
        };
        let (mut batch, mut load) = (Vec::new(), Load::default());
        while load.has_room()
            && let Some(dataset) = waiting.pop_front()
        {
            dataset.shares.iter().for_each(|share| load.add(&share.record));
            batch.push(dataset);
        }
        self.finished.extend((!waiting.is_empty()).then_some((rule, waiting)));
        let Settings { request, by_split, labels, .. } = &self.settings;
        let labels = &labels.get(rule).cloned().unwrap_or_default();
        let gathering =
            Gathering { keys: self.keys(), by_split: *by_split, fold: request.ignore_case, labels };
        Ok(Some((rule, gather(batch, &gathering, stop)?)))
    }
}
