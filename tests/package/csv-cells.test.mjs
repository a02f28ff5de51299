// Cells that take the quick paths and cells that do not, side by side, come back as written.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {column, scanError, seededRandom} from './support/index.mjs';
import {openNamed} from './support/text.mjs';

const ROWS = 12_000;
const OPTIONS = {delimiter: ',', header: true, skipLines: 0, nullValues: ['-99', 'NA']};

/** The text of a file, and the values of each of its columns. */
function randomFile(seed) {
  const random = seededRandom(seed);
  const choose = (choices) => choices[random(choices.length)];
  const digits = (most) => Array.from({length: 1 + random(most)}, () => random(10)).join('');
  const whole = (most) => `${choose(['', '', '-'])}${BigInt(digits(most))}`;
  const words = () => {
    const pieces = random(4) > 0 ? ['a', 'N', 'é', 'à', '7'] : ['b', ',', '"', '\n', '\r\n', ' '];
    return `${choose(['x', 'N', '£'])}${Array.from({length: random(choose([4, 150]))}, () => choose(pieces)).join('')}z`;
  };
  const instant = () => new Date((random(2 ** 31) - 2 ** 30) * 3001).toISOString();
  const makers = {
    first: [words, String],
    count: [() => whole(18), BigInt],
    price: [() => `${whole(8)}.${digits(6)}`, Number],
    day: [() => instant().slice(0, 10), Date.parse],
    at: [instant, Date.parse],
    last: [words, String]
  };
  const columns = Object.fromEntries(Object.keys(makers).map((name) => [name, []]));
  let text = `${Object.keys(makers).join()}\n`;
  for (let row = 0; row < ROWS; row++) {
    const cells = Object.entries(makers).map(([name, [make, parse]]) => {
      const cell = name !== 'first' && random(12) === 0 ? choose(['', '-99', 'NA']) : make();
      columns[name].push(['', '-99', 'NA'].includes(cell) ? null : parse(cell));
      const isQuoted = /[",\n]/.test(cell) || random(3) === 0;
      const padding = () => (random(20) === 0 ? ' ' : '');
      return padding() + (isQuoted ? `"${cell.replaceAll('"', '""')}"` : cell) + padding();
    });
    text += cells.join() + choose(['\n', '\n', '\r\n', '\r']);
  }
  return {text, columns};
}

test('scans that run at once each give the values of their own file', async () => {
  const check = async (seed) => {
    const {text, columns} = randomFile(seed);
    const result = await (await openNamed(text, 'cells.csv', OPTIONS)).query();
    for (const [name, values] of Object.entries(columns)) {
      const found = column(result, name).map((value) =>
        name === 'at' && value !== null ? Math.round(value) : value
      );
      assert.deepEqual(found, values, `seed ${seed}, column ${name}`);
    }
  };
  await Promise.all([1, 2, 3].map(check));
});

test('a fault after them names its line', async () => {
  const {text} = randomFile(4);
  const line = text.split(/\r\n|\r|\n/).length;
  const table = await openNamed(`${text}x,many\n`, 'cells.csv', {...OPTIONS, sampleBytes: 50_000});
  await assert.rejects(
    table.query(),
    scanError('INVALID_DATA', new RegExp(`line ${line}: .*many`))
  );
});
