// Running other programs, and the places that every script needs.

import {spawnSync} from 'node:child_process';
import {accessSync, constants} from 'node:fs';
import {homedir} from 'node:os';
import {delimiter, join} from 'node:path';
import {fileURLToPath} from 'node:url';

/** The checkout. */
export const root = fileURLToPath(new URL('..', import.meta.url));

/** Tools and build output live outside the checkout, so that fresh clones reuse them. */
export const cache =
  process.env.TABLESIFT_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tablesift');

/** A failure whose message tells the user what to do; it is shown without a stack. */
export class SetupError extends Error {}

/**
 * Runs a program in the checkout, showing its output.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] added to this process's environment
 * @returns {boolean} whether it succeeded
 */
export function attempt(program, args, env = {}) {
  // Standard output stays clean for `npm pack`, which prints its tarball's name there.
  console.error(`$ ${program} ${args.join(' ')}`);
  const stdout = process.env.npm_lifecycle_event === 'prepare' ? 2 : 1;
  const options = {cwd: root, env: {...process.env, ...env}};
  return spawnSync(program, args, {...options, stdio: [0, stdout, 2]}).status === 0;
}

/**
 * As {@link attempt}, but a failure ends the script.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {void}
 */
export function run(program, args, env) {
  if (!attempt(program, args, env)) throw new SetupError(`${program} failed.`);
}

/**
 * Runs a program of a development dependency.
 * @param {string} script its path inside `node_modules`
 * @param {string[]} args
 * @returns {void}
 */
export function runPackage(script, args) {
  run(process.execPath, [join('node_modules', script), ...args]);
}

/**
 * What a program prints, or nothing if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @returns {string}
 */
export function output(program, args) {
  const result = spawnSync(program, args, {cwd: root, encoding: 'utf8'});
  return result.status === 0 ? result.stdout.trim() : '';
}

/**
 * The path of the first of these programs that is on PATH.
 * @param {...string} names
 * @returns {string | undefined}
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const suffix = process.platform === 'win32' ? '.exe' : '';
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name + suffix)));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/**
 * Runs a script's work, and reports a {@link SetupError} as its message alone.
 * @param {() => void | Promise<void>} work
 * @returns {Promise<void>}
 */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    console.error(error instanceof SetupError ? `\n${error.message}` : error);
    process.exit(1);
  }
}
