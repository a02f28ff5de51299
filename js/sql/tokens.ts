import {ScanError} from '../errors.js';

/** One token. `value` is a string or quoted name without its quotes, or else the text itself. */
export interface Token {
  kind: 'word' | 'quoted' | 'string' | 'number' | 'parameter' | 'symbol' | 'end';
  value: string;
  start: number;
  end: number;
}

const PATTERNS: [Token['kind'], RegExp][] = [
  ['number', /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?![\p{L}\p{N}_.])/iuy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_]*(?:\.[\p{L}\p{M}\p{N}_]+)*/uy],
  ['parameter', /:[\p{L}_][\p{L}\p{N}_]*/uy],
  ['symbol', /<>|<=|>=|!=|[=<>(),;.-]/y]
];

export function syntaxError(problem: string, position: number): ScanError {
  return new ScanError(
    'SQL_SYNTAX',
    `SQL predicate: ${problem} at character ${String(position + 1)}`
  );
}

function readQuoted(text: string, start: number): Token {
  const quote = text.charAt(start);
  let end = text.indexOf(quote, start + 1);
  while (end >= 0 && text[end + 1] === quote) end = text.indexOf(quote, end + 2);
  if (end < 0) throw syntaxError(`no closing ${quote} for the one`, start);
  const value = text.slice(start + 1, end).replaceAll(quote + quote, quote);
  return {kind: quote === "'" ? 'string' : 'quoted', value, start, end: end + 1};
}

/** The first token at or after `from`. */
export function readToken(text: string, from: number): Token {
  let start = from;
  while (/\s/.test(text.charAt(start))) start++;
  if (start >= text.length) return {kind: 'end', value: '', start, end: start};
  if (text[start] === "'" || text[start] === '"') return readQuoted(text, start);
  if (text.startsWith('--', start) || text.startsWith('/*', start)) {
    throw syntaxError('comments are not supported,', start);
  }
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const value = pattern.exec(text)?.[0];
    if (value) return {kind, value, start, end: start + value.length};
  }
  const [unexpected] = /^[\w.]{1,40}|^./su.exec(text.slice(start, start + 40)) ?? [''];
  const isArithmetic = /^[+*/%|]$/.test(unexpected);
  throw syntaxError(
    isArithmetic ? `the operator ${unexpected} is not supported,` : `unexpected "${unexpected}"`,
    start
  );
}
