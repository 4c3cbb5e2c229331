//! The case explorer's data, which `reports/report/explorer.js` shows. A large run is cut to what needs a look.

mod answer;
mod calls;
mod text_table;

use answer::Answer;
use calls::Calls;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::{Value, json};
use text_table::Pool;

use super::board::Board;
use super::{Subject, unit};
use crate::analysis::compare::Entrant;
use crate::analysis::score::Item;
use crate::domain::chat::Role;
use crate::output::strings::Strings;

/// Beyond either limit a page is slow to open, and too large to mail.
const MOST_ITEMS: usize = 15_000;
const MOST_TEXT_BYTES: usize = 12 << 20;

#[derive(Serialize)]
pub struct Data {
    words: IndexMap<String, String>,
    boards: Vec<Value>,
    cases: Vec<Card>,
    left_out: Option<String>,
    texts: Vec<String>,
}

/// One case. Numbers that stand for texts are positions in `Data::texts`.
#[derive(Serialize)]
struct Card {
    board: usize,
    id: String,
    title: String,
    description: usize,
    context: Vec<(Role, usize)>,
    turns: Vec<TurnView>,
}

#[derive(Serialize)]
struct TurnView {
    number: u32,
    question: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gold: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<usize>,
    answers: Vec<Answer>,
}

/// The items of every model of a board on one case.
struct Group<'a> {
    board: &'a Board<'a>,
    place: usize,
    items: Vec<(&'a Entrant<'a>, &'a Item<'a>)>,
}

pub fn link(board: &Board, case: &str, turn: u32, model: &str, repeat: u32) -> String {
    let query = [
        ("task", &*board.number.to_string()),
        ("case", case),
        ("turn", &turn.to_string()),
        ("model", model),
        ("repeat", &repeat.to_string()),
    ];
    format!("#{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish())
}

pub fn data(subject: &Subject, boards: &[Board], t: &Strings) -> Data {
    let groups = chosen(boards);
    let calls = Calls::new(
        subject,
        groups.iter().flat_map(|group| &group.items).map(|(entrant, item)| (entrant.run.name, *item)),
    );
    let humans: Vec<_> = boards.iter().map(answer::human_means).collect();
    let (mut pool, mut cards, mut shown) = (Pool::default(), Vec::new(), 0);
    for group in &groups {
        if pool.bytes > MOST_TEXT_BYTES {
            break;
        }
        let writer = answer::Writer { board: group.board, calls: &calls, humans: &humans[group.board.number - 1], t };
        cards.extend(group.cards(&writer, &mut pool).into_iter().map(|card| (group.place, card)));
        shown += group.items.len();
    }
    cards.sort_by_key(|(place, card)| (card.board, *place));
    let total: usize = subject.runs.iter().map(|run| run.items.len()).sum();
    let words =
        t.all().iter().filter(|(key, _)| ["x_", "status_", "severity_"].iter().any(|start| key.starts_with(start)));
    Data {
        words: words.map(|(key, text)| (key.clone(), text.clone())).collect(),
        boards: boards.iter().map(|board| describe(board, boards, t)).collect(),
        cases: cards.into_iter().map(|(_, card)| card).collect(),
        left_out: (shown < total)
            .then(|| t.fill("left_out", &[("shown", &unit::count(shown)), ("total", &unit::count(total))])),
        texts: pool.texts.into_iter().collect(),
    }
}

fn describe(board: &Board, all: &[Board], t: &Strings) -> Value {
    let scores = answer::measures(board)
        .map(|it| json!({"name": board.label(it.name, t), "max": it.scale.max, "is_share": it.is_a_share()}));
    json!({"title": board.title(all, t), "scores": scores.collect::<Vec<_>>()})
}

/// The cases that fit, those most in need of a look first, and taken evenly from the boards.
fn chosen<'a>(boards: &'a [Board<'a>]) -> Vec<Group<'a>> {
    let mut order: Vec<(u8, usize, usize, &str)> = Vec::new();
    for (at, board) in boards.iter().enumerate() {
        let items = || board.entrants.iter().flat_map(|entrant| &entrant.items);
        // The first of each kind are enough to fill the page, however many cases there are.
        let mut taken = IndexSet::<&str, FxBuildHasher>::default();
        for need in 0..=2 {
            let is_full = taken.len() * board.entrants.len() >= MOST_ITEMS;
            for item in items().filter(|item| !is_full && need_of_a_look(item) == need).take(MOST_ITEMS) {
                order.extend(taken.insert(&item.job.case.id).then(|| (need, taken.len(), at, &*item.job.case.id)));
            }
        }
    }
    order.sort_unstable();
    let mut groups: IndexMap<(usize, &str), Group, FxBuildHasher> = (order.iter().take(MOST_ITEMS))
        .map(|&(.., at, id)| ((at, id), Group { board: &boards[at], place: usize::MAX, items: Vec::new() }))
        .collect();
    for (at, entrant) in boards.iter().enumerate().flat_map(|(at, board)| board.entrants.iter().map(move |it| (at, it)))
    {
        for &item in &entrant.items {
            if let Some(group) = groups.get_mut(&(at, &*item.job.case.id)) {
                group.place = group.place.min(item.case);
                group.items.push((entrant, item));
            }
        }
    }
    let mut room = MOST_ITEMS;
    let fits = |group: &Group| {
        let has_room = room > 0;
        room = room.saturating_sub(group.items.len());
        has_room
    };
    groups.into_values().take_while(fits).collect()
}

/// 0 for harm and where the tool or the provider may be at fault, 1 for a poor answer, 2 for the rest.
fn need_of_a_look(item: &Item) -> u8 {
    let is_waiting = matches!(item.status(), "not_run" | "no_key");
    match () {
        () if is_waiting => 2,
        () if item.failure.is_some()
            || item.is_unreadable()
            || item.official_differs()
            || item.harms().next().is_some() =>
        {
            0
        }
        () if item.is_wrong() => 1,
        () => 2,
    }
}

impl Group<'_> {
    /// Logged dialogues with one id can differ from model to model, and then each is a card of its own.
    fn cards(&self, writer: &answer::Writer, pool: &mut Pool) -> Vec<Card> {
        let mut cards: Vec<Card> = Vec::new();
        for &(entrant, item) in &self.items {
            let case = item.job.case;
            let context: Vec<_> =
                case.context.iter().map(|message| (message.role, pool.add(&message.content))).collect();
            let at = cards.iter().position(|card| card.context == context).unwrap_or_else(|| {
                let (id, title, description) = (case.id.clone(), case.title.clone(), pool.add(&case.description));
                cards.push(Card { board: self.board.number, id, title, description, context, turns: Vec::new() });
                cards.len() - 1
            });
            let (turns, turn) = (&mut cards[at].turns, &case.turns[item.index]);
            let (number, question) = (item.turn(), pool.add(&turn.question));
            let at = turns.iter().position(|it| (it.number, it.question) == (number, question)).unwrap_or_else(|| {
                let options = case
                    .key
                    .as_ref()
                    .filter(|key| !key.options.is_empty())
                    .map(|key| pool.add(&key.options.to_string()));
                let gold = item
                    .mark
                    .as_ref()
                    .and_then(|mark| mark.own.gold.as_ref())
                    .map(|gold| pool.add(&writer.in_words(gold)));
                let reference = turn.reference.as_deref().map(|text| pool.add(text));
                turns.push(TurnView { number, question, options, gold, reference, answers: Vec::new() });
                turns.len() - 1
            });
            let earlier = self.items.iter().filter(|(other, it)| other.label == entrant.label && it.index < item.index);
            let earlier: Vec<&str> = earlier.filter_map(|(_, it)| it.answer).collect();
            turns[at].answers.push(writer.answer(entrant, item, &earlier, pool));
        }
        cards.iter_mut().for_each(|card| card.turns.sort_by_key(|turn| turn.number));
        cards
    }
}
