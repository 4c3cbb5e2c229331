// The explorer's data, as src/output/report/explorer writes it. A `TextId` is a position in `Data.texts`.
type TextId = number;
type Scores = (number | null)[];
type MarkdownNode = string | [number, number] | [string, ...MarkdownNode[]];
type Stretch = [start: number, end: number, kind: string];
type Finding = [found: string, point: TextId, points: number | null, remark: TextId];
type Verdict = [judge: TextId, scores: Scores, reason: TextId, findings: Finding[]];
type Call = [callee: TextId, settings: TextId, messages: [role: TextId, pieces: TextId[]][], reply: TextId[]];

type HistoryFact = [finding: string, fact: TextId, remark: TextId];

interface ChatLine {
  speaker: string;
  text: TextId;
  marks?: Stretch[];
  ran_on?: boolean;
}

interface Chat {
  lines: ChatLine[];
  facts: HistoryFact[];
}

interface Answer {
  model: TextId;
  repeat?: number;
  flags: string[];
  text?: TextId;
  tree?: MarkdownNode[];
  /** A consultation has this in place of a text. */
  chat?: Chat;
  quotes?: Stretch[];
  passages?: [text: TextId, quotes: Stretch[]][];
  slices?: [column: TextId, value: TextId][];
  /** It runs from 0 for the worst score to 1 for the best. An unscored answer has none. */
  standing?: number;
  scores: Scores;
  human?: Scores;
  verdicts?: Verdict[];
  facts?: [word: string, text: TextId][];
  marked?: [TextId, Stretch[]];
  calls?: Call[];
}

interface Turn {
  number: number;
  question: TextId;
  options?: TextId;
  gold?: TextId;
  reference?: TextId;
  answers: Answer[];
}

interface Card {
  board: number;
  position: number;
  id: string;
  title: string;
  description: TextId;
  context: [role: string, text: TextId][];
  turns: Turn[];
}

interface ScoreScale {
  name: string;
  min: number;
  max: number;
  is_share: boolean;
  is_count: boolean;
  is_fault: boolean;
}

interface Data {
  words: Record<string, string>;
  boards: { title: string; scores: ScoreScale[]; checks_claims: boolean }[];
  colours: [model: string, className: string][];
  cases: Card[];
  left_out: string | null;
  texts: string[];
}

/** A case with those of its answers that pass the filters. */
interface Found {
  card: Card;
  answers: Answer[];
}

/** What an entry of the browser's history holds. */
interface View {
  /** These are the filters, the order, the page and the linked answer, as in an address. */
  place: string;
  /** These are positions in `Data.cases`. */
  open: number[];
  whole: number[];
}

type FilterName = "search" | "task" | "model" | "status" | "disagreement" | "score" | "from" | "to" | "order";
/** `slices` has the value that is chosen in each column of the data that is filtered by. */
type Filters = Record<FilterName, string> & { slices: [column: string, value: string][] };
type AnswerTest = (answer: Answer, turn: Turn) => boolean;
type Choice = [value: string, label: string];
