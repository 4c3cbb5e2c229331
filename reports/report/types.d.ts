// The explorer's data, as src/output/report/explorer writes it. A `TextId` is a position in `Data.texts`.
type TextId = number;
type Scores = (number | null)[];
type MarkdownNode = string | [number, number] | [string, ...MarkdownNode[]];
type Stretch = [start: number, end: number, kind: string];
type Finding = [found: string, point: TextId, points: number | null, remark: TextId];
type Verdict = [judge: TextId, scores: Scores, reason: TextId, findings: Finding[]];
type Call = [callee: TextId, settings: TextId, messages: [role: TextId, pieces: TextId[]][], reply: TextId[]];

interface Answer {
  model: TextId;
  repeat?: number;
  flags: string[];
  text?: TextId;
  tree?: MarkdownNode[];
  quotes?: Stretch[];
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
  id: string;
  title: string;
  description: TextId;
  context: [role: string, text: TextId][];
  turns: Turn[];
}

interface Data {
  words: Record<string, string>;
  boards: { title: string; scores: { name: string; max: number; is_share: boolean }[] }[];
  cases: Card[];
  left_out: string | null;
  texts: string[];
}

type Filters = Record<"search" | "task" | "model" | "status" | "disagreement" | "score" | "from" | "to", string>;
type AnswerTest = (answer: Answer, turn: Turn) => boolean;
type Choice = [value: string, label: string];
