// The JSON that crosses between the page and the core. `grader/core/protocol.py` explains it.

export interface Message {
  template: string;
  args: Record<string, string>;
}

export type Output =
  | { type: "stdout" | "stderr"; text: string }
  | { type: "image"; png: string; alt: string }
  | { type: "table"; header: string[]; rows: string[][]; shape: number[] }
  | { type: "note"; message: Message };

export type Event = Output | { type: "checkpoint"; at: string };

export interface Loss {
  at: string;
  reason: "time" | "memory" | "crash";
}

export interface ProgramError {
  kind: string;
  text: string;
  line: number | null;
  frames: { line: number; function: string; source: string }[];
  explanation: Message | null;
  topic?: string;
}

export interface RunRequest {
  kind: "run";
  code: string;
  files: Record<string, string>;
  seed: number;
  inputs: string[];
}

export interface RunReply {
  error: ProgramError | null;
  prompt: string | null;
  written: Record<string, string>;
}

export interface CompleteRequest {
  kind: "complete";
  before: string;
}

export interface CompleteReply {
  options: { label: string; type: string }[];
}

export interface CheckRequest {
  kind: "check";
  code: string;
  files: Record<string, string>;
  checks: { name: string; source: string; private: boolean }[];
  check_files: Record<string, string>;
  draw: string;
  seconds: number;
}

export type Outcome =
  | "passed"
  | "failed"
  | "not_attempted"
  | "blocked"
  | "timed_out"
  | "grader_error";

export interface CheckResult {
  id: string;
  title: string;
  level: "visible" | "hidden" | "private";
  outcome: Outcome;
  points: number;
  max_points: number;
  message: string;
  advice: Message | null;
  values: string;
  line: number | null;
}

export interface Span {
  start: number;
  end: number;
  role: "train" | "sealed" | "fit" | "score";
  label?: Message;
}

export interface Picture {
  bar: Span[];
  steps: { label: Message; line: number | null; spans: Span[]; fault: Message | null }[];
  notes: Message[];
}

export interface Report {
  status: "graded" | "grader_error";
  score: number | null;
  max_score: number;
  checks: CheckResult[];
  error: ProgramError | null;
  output: Output[];
  picture: Picture | null;
}

export type Request = RunRequest | CompleteRequest | CheckRequest;

export interface Replies {
  run: RunReply;
  complete: CompleteReply;
  check: Report;
}
