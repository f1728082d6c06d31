//! One data set in several formats has one set of rows. The counts must show that it is one.

use std::cmp::Reverse;

use foldhash::HashMap;
use lrid_read::text::shown;
use lrid_tally::Value;

use super::draft::Draft;
use super::file_counts::FailureKind;
use crate::dataset::Split;
use crate::finder::TWICE;
use crate::outcomes::Outcomes;

/// The sizes of the classes of each split, in order. Formats spell the labels in their own ways.
type Sizes = HashMap<Split, Vec<i64>>;

/// Those that are no copies of another.
pub(super) fn without_copies(mut twins: Vec<Draft>, outcomes: &mut Outcomes) -> Vec<Draft> {
    // A format that names its classes tells the most.
    let has_names =
        |draft: &Draft| draft.pieces.iter().any(|it| it.counts.record.declared.is_some());
    twins.sort_by_key(|draft| draft.place);
    let mut twins: Vec<_> = twins.into_iter().map(|draft| (sizes(&draft), draft)).collect();
    twins.sort_by_key(|(sizes, draft)| Reverse((sizes.as_ref().map(Sizes::len), has_names(draft))));
    let mut kept = Vec::<(Option<Sizes>, Draft)>::new();
    for (own, draft) in twins {
        let is_unread = draft.pieces.iter().all(|it| it.counts.has_failed_as(FailureKind::Refused));
        let holds_it = |sizes: &Sizes| match &own {
            Some(own) => own.iter().all(|(split, own)| sizes.get(split) == Some(own)),
            None => is_unread && draft.pieces.iter().all(|piece| sizes.contains_key(&piece.split)),
        };
        let is_named = draft.pieces.iter().any(|piece| piece.is_named);
        match kept.iter_mut().find(|(sizes, _)| !is_named && sizes.as_ref().is_some_and(holds_it)) {
            Some((_, original)) => {
                outcomes.skip(&draft.files(), TWICE);
                let name = shown(draft.pieces[0].name());
                original
                    .dataset
                    .notes
                    .push(format!("its copy in another format, with {name}, was skipped"));
            }
            None => kept.push((own, draft)),
        }
    }
    if let [(_, only)] = &mut kept[..]
        && let Some(twin) = only.dataset.twin.take().filter(|_| only.dataset.name.contains('*'))
    {
        only.dataset.name = twin.name;
    }
    kept.into_iter().map(|(_, draft)| draft).collect()
}

/// `None` if any of it has failed.
fn sizes(draft: &Draft) -> Option<Sizes> {
    let mut counts = HashMap::<&Split, HashMap<Value, i64>>::default();
    for piece in &draft.pieces {
        let record = &piece.counts.record;
        let own = counts.entry(&piece.split).or_default();
        for &(_, label, count) in &record.pairs {
            let sum = own.entry(record.labels.get(label)).or_default();
            *sum = sum.saturating_add(count);
        }
    }
    let is_sound =
        draft.dataset.errors.is_empty() && draft.pieces.iter().all(|it| it.counts.is_sound());
    let sorted = |(split, counts): (&Split, HashMap<_, _>)| {
        let mut sizes: Vec<_> = counts.into_values().collect();
        sizes.sort_unstable();
        (split.clone(), sizes)
    };
    is_sound.then(|| counts.into_iter().map(sorted).collect())
}
