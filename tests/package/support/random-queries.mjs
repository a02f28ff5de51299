// Random queries of `random-tables.mjs`, each written for both engines. DuckDB's text spells out
// what tablesift promises unasked: wide integer arithmetic, stable sorts, and the order of rows.

import {COLUMNS, literalOf} from './random-tables.mjs';

const NUMERIC = ['integer', 'decimal', 'float'];
const OPERATORS = {'+': 'add', '-': 'subtract', '*': 'multiply', '/': 'divide', '%': 'modulo'};

/** A piece of a query as `[ours, theirs]`. Its parts may be pieces, lists of them, or plain text. */
function both(texts, ...parts) {
  const spell = (part, side) =>
    part?.sides?.[side] ??
    (Array.isArray(part) ? part.map((item) => spell(item, side)).join(', ') : part);
  return {
    sides: [0, 1].map((side) => String.raw({raw: texts}, ...parts.map((part) => spell(part, side))))
  };
}
const theirs = (text) => ({sides: ['', text]});

export class Queries {
  constructor(random) {
    this.random = random;
  }

  pick = (items) => items[this.random(items.length)];
  chance = (percent) => this.random(100) < percent;
  some = (least, most, make) =>
    Array.from({length: least + this.random(most - least + 1)}, (_, index) => make(index));

  column(aliases, test = () => true) {
    const [name, spec] = this.pick(Object.entries(COLUMNS).filter(([, spec]) => test(spec)));
    const alias = this.pick(aliases);
    return {...both`${alias && `${alias}.`}${name}`, ...spec, name, value: name, isExact: true};
  }

  /** Arithmetic that cannot overflow. `isExact` is false where the engines may round differently. */
  number(aliases, depth = this.random(3)) {
    if (depth === 0)
      return this.column(
        aliases,
        (spec) => NUMERIC.includes(spec.family) && !spec.isLarge && !spec.isOdd
      );
    const symbol = this.pick(Object.keys(OPERATORS));
    const constant = this.pick([0, 2, -3, 0.5, 0.1, 100]);
    const family = Number.isInteger(constant) ? 'integer' : 'decimal';
    const literal = {
      ...both`(${constant})`,
      family,
      value: {op: 'literal', value: constant},
      isExact: true
    };
    const operands = [
      this.number(aliases, depth - 1),
      this.chance(40) ? literal : this.number(aliases, 0)
    ];
    if (this.chance(30)) operands.reverse();
    const families = operands.map((operand) => operand.family);
    const isFloat = symbol === '/' || families.includes('float');
    const isExact =
      operands.every((operand) => operand.isExact) &&
      symbol !== '/' &&
      !(isFloat && families.includes('decimal'));
    if (symbol === '%' && !isExact) return operands[0] === literal ? operands[1] : operands[0];
    const widen = ({sides, family}) => {
      const type = isFloat ? 'DOUBLE' : family === 'integer' ? 'BIGINT' : undefined;
      return {
        sides: [sides[0], type ? `${sides[1]}::${type}` : `(${sides[1]} + 0::DECIMAL(20, 0))`]
      };
    };
    return {
      ...both`(${widen(operands[0])} ${symbol} ${widen(operands[1])})`,
      family: isFloat ? 'float' : families.includes('decimal') ? 'decimal' : 'integer',
      value: {op: OPERATORS[symbol], left: operands[0].value, right: operands[1].value},
      // A fractional literal makes ours a float, whose sums are then rounded.
      isExact: isExact && !(operands.includes(literal) && constant === 0.1)
    };
  }

  exactTerm(aliases) {
    const term = this.chance(75) ? this.column(aliases) : this.number(aliases);
    return term.isExact ? term : this.exactTerm(aliases);
  }

  /** A column that `column` can be compared with, with no rounding in DuckDB. */
  partner(aliases, column) {
    const isExact = ({family}) => ['integer', 'decimal'].includes(family);
    const isSmall = (spec) =>
      spec.family === 'float' || (spec.family === 'integer' && !spec.isLarge);
    return this.column(
      aliases,
      (spec) =>
        spec.family === column.family ||
        [spec, column].every(isExact) ||
        [spec, column].every(isSmall)
    );
  }

  condition(aliases, isPlain = false, depth = this.random(3)) {
    if (depth > 0) {
      const part = () => this.condition(aliases, isPlain, this.random(depth));
      return this.chance(20)
        ? both`NOT (${part()})`
        : both`(${part()} ${this.pick(['AND', 'OR', 'OR'])} ${part()})`;
    }
    const column = this.column(aliases);
    const value = () => {
      const values = column.values.filter((value) => !column.isOdd || Number.isFinite(value));
      const text = literalOf(column, this.pick(values));
      // A predicate's bare numbers are doubles.
      return isPlain && column.family === 'decimal' && column.isLarge
        ? {sides: [`DECIMAL '${text}'`, text]}
        : text;
    };
    const [op, not] = [this.pick(['=', '<>', '<', '<=', '>', '>=']), this.pick(['', 'NOT'])];
    switch (this.random(isPlain ? 7 : 10)) {
      case 0:
        return both`${column} IS ${not} NULL`;
      case 1:
        return both`${column} ${not} IN (${this.some(1, 4, value)})`;
      case 2:
        return both`${column} ${not} BETWEEN ${value()} AND ${value()}`;
      case 3:
        return both`${column} ${op} ${this.partner(aliases, column)}`;
      case 4: {
        const pattern = this.pick(['a%', '%b%', '_', '%cdefg_', "%''%", '%']);
        return both`${this.column(aliases, ({family}) => family === 'text')} ${not} ${this.pick(['LIKE', 'ILIKE'])} '${pattern}'`;
      }
      case 7:
        return both`${column} ${not} IN (${value()}, NULL)`;
      case 8: {
        const term = this.number(aliases);
        return term.isExact
          ? both`${term} ${op} ${this.pick(['0', '2', '-3.5', '1 + 1'])}`
          : both`1 ${op} 1`;
      }
      case 9:
        return both`${this.column(aliases, ({family}) => family === 'boolean')} ${this.pick(['', `IS ${not} TRUE`, `IS ${not} FALSE`])}`;
      default:
        return this.chance(80)
          ? both`${column} ${op} ${value()}`
          : both`${value()} ${op} ${column}`;
    }
  }

  aggregate(aliases) {
    const name = this.pick(['count', 'count', 'sum', 'sum', 'min', 'max', 'avg']);
    if (name === 'count' && this.chance(40)) return {...both`count(*)`, name, isExact: true};
    const isNumeric = (spec) =>
      NUMERIC.includes(spec.family) && !(spec.isLarge && aliases.length > 1);
    const needsNumber = name === 'sum' || name === 'avg';
    const term = this.chance(30)
      ? this.number(aliases)
      : this.column(aliases, needsNumber ? isNumeric : undefined);
    const distinct = term.isExact && this.chance(15);
    return {
      ...both`${name}(${distinct ? 'DISTINCT ' : ''}${term})`,
      name,
      term,
      distinct,
      isExact: term.isExact && name !== 'avg'
    };
  }

  direction = () => ({
    direction: this.pick([undefined, 'asc', 'desc']),
    nulls: this.pick([undefined, undefined, 'first', 'last'])
  });
  window = () => ({
    limit: this.chance(50) ? this.pick([0, 1, 3, 10, 50]) : undefined,
    offset: this.chance(20) ? this.random(8) : undefined
  });

  /** `ORDER BY` and what follows. `ties` is the order that DuckDB must break ties in. */
  tail(keys, ties, {limit, offset} = this.window()) {
    const spelled = keys.map(
      ({term, direction = '', nulls}) => both`${term} ${direction} ${nulls ? `NULLS ${nulls}` : ''}`
    );
    const order =
      keys.length > 0
        ? both`ORDER BY ${spelled}${theirs(`, ${ties}`)}`
        : theirs(`ORDER BY ${ties}`);
    return both`${order} ${limit === undefined ? '' : `LIMIT ${limit}`} ${offset ? `OFFSET ${offset}` : ''}`;
  }

  keysAmong(terms) {
    const exact = terms.flatMap((term, index) =>
      term.isExact ? [this.pick([`c${index}`, index + 1])] : []
    );
    return exact.length > 0
      ? this.some(0, 2, () => ({term: this.pick(exact), ...this.direction()}))
      : [];
  }

  from() {
    const where = (aliases) => (this.chance(60) ? both`WHERE ${this.condition(aliases)}` : '');
    if (this.chance(70)) return {...both`FROM t ${where([''])}`, aliases: [''], position: 'id'};
    const key = () => {
      const left = this.column(['a']);
      const sides = [left, this.partner(['b'], left)];
      if (this.chance(50)) sides.reverse();
      return both`${sides[0]} = ${sides[1]}`;
    };
    const aliases = ['a', 'b'];
    const extra = this.chance(30)
      ? both`AND ${this.chance(50) ? key() : this.condition(aliases)}`
      : '';
    return {
      ...both`FROM t a JOIN ${this.pick(['t', 'u'])} b ON ${key()} ${extra} ${where(aliases)}`,
      aliases,
      position: 'a.id * 1000 + b.id'
    };
  }

  /** A `SELECT`, as `[ours, theirs]`. */
  sql() {
    const from = this.from();
    const {aliases, position} = from;
    const named = (terms) => terms.map((term, index) => both`${term} AS c${index}`);
    switch (this.random(8)) {
      case 0: {
        const terms = this.some(1, 3, () => this.exactTerm(aliases));
        const select = {sides: ['SELECT DISTINCT', 'SELECT']};
        return both`${select} ${named(terms)} ${from} ${theirs(`GROUP BY ${terms.map((_, index) => index + 1).join()}`)} ${this.tail(this.keysAmong(terms), `min(${position})`)}`
          .sides;
      }
      case 1: {
        const terms = this.some(1, 3, () => this.column(aliases));
        const others = terms.map((term) => this.partner([''], term));
        const first = both`SELECT ${named(terms)}${theirs(`, ${position} AS place`)} ${from}`;
        const second = both`SELECT ${others}${theirs(', id + 1000000')} FROM u WHERE ${this.condition([''])}`;
        const [before, after] = [theirs('SELECT * EXCLUDE (place) FROM ('), theirs(')')];
        return both`${before}${first} UNION ALL ${second}${after} ${this.tail(this.keysAmong(terms), 'place')}`
          .sides;
      }
      case 2:
      case 3:
      case 4: {
        const keys = this.some(0, 3, () => this.exactTerm(aliases));
        const terms = [
          ...keys,
          ...this.some(keys.length > 0 ? 0 : 1, 4, () => this.aggregate(aliases))
        ];
        if (this.chance(20))
          terms.push({...both`sum(${this.number(aliases, 0)}) / (count(*) + 1)`, isExact: false});
        const groupBy =
          keys.length > 0
            ? both`GROUP BY ${keys.map((key, index) => this.pick([key, index + 1, `c${index}`]))}`
            : '';
        const having = this.chance(30)
          ? both`HAVING ${this.pick(['count(*)', `max(${aliases[0] && 'a.'}i8)`])} ${this.pick(['>', '<=', '<>'])} 2`
          : '';
        return both`SELECT ${named(terms)} ${from} ${groupBy} ${having} ${this.tail(this.keysAmong(terms), `min(${position})`)}`
          .sides;
      }
      default: {
        const terms = this.some(1, 4, () =>
          this.chance(50) ? this.column(aliases) : this.number(aliases)
        );
        const keys = [
          ...this.keysAmong(terms),
          ...this.some(0, 1, () => ({term: this.exactTerm(aliases), ...this.direction()}))
        ];
        return both`SELECT ${named(terms)} ${from} ${this.tail(keys, position)}`.sides;
      }
    }
  }

  /** A query object of `t`, and DuckDB's text for it. */
  object() {
    const [query, aliases] = [{expressions: [], ...this.window()}, ['']];
    const filtered = (target, table, place) => {
      const condition = this.chance(60) ? this.condition(aliases, true).sides : [undefined, 'true'];
      target.predicate = condition[0];
      return `SELECT *, id + ${place} AS place FROM ${table} WHERE ${condition[1]}`;
    };
    let rows = filtered(query, 't', 0);
    if (this.chance(25)) {
      query.union = [{source: 'u', query: {}}];
      rows += ` UNION ALL ${filtered(query.union[0].query, 'u', 1000)}`;
    }
    const nameOf = ({value}) => {
      if (typeof value === 'string') return value;
      query.expressions.push({name: `e${query.expressions.length}`, expression: value});
      return query.expressions.at(-1).name;
    };
    const distinct = (terms) => [...new Map(terms.map((term) => [term.sides[0], term])).values()];
    const isGrouped = this.chance(50);
    const plain = distinct(
      isGrouped
        ? this.some(0, 2, () => this.exactTerm(aliases))
        : this.some(1, 4, () => this.number(aliases))
    );
    const [terms, names] = [[...plain], plain.map(nameOf)];
    if (isGrouped) {
      query.groupBy = [...names];
      query.aggregates = this.some(1, 4, (index) => {
        const {name, term, distinct} = terms[terms.push(this.aggregate(aliases)) - 1];
        names.push(`a${index}`);
        return {name: `a${index}`, function: name, column: term && nameOf(term), distinct};
      });
    } else {
      query.columns = names;
    }
    const keys = this.keysAmong(terms).map((key) => ({
      ...key,
      term: Number(String(key.term).replace(/^c(.*)/, (_, index) => Number(index) + 1))
    }));
    query.orderBy = keys.map(({term, ...direction}) => ({column: names[term - 1], ...direction}));
    const groupBy =
      isGrouped && plain.length > 0 ? `GROUP BY ${plain.map((_, index) => index + 1).join()}` : '';
    const tail = this.tail(keys, isGrouped ? 'min(place)' : 'place', query);
    return [query, both`SELECT ${terms} FROM (${rows}) ${groupBy} ${tail}`.sides[1]];
  }
}
