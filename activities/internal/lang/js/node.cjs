// Loaded into every Node process of a coverage run. jest and vitest are told to
// use their own coverage; any other process is measured by V8.
'use strict';
const fs = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');

const out = process.env.TENAZ_COVER_OUT;
const root = process.env.TENAZ_COVER_ROOT + path.sep;
const files = require('./JavaScript.json');
const unique = (suffix) => path.join(out, `${process.pid}-${Math.random().toString(36).slice(2)}${suffix}`);

// noteStart returns a function that records how a runner was started, for the coverage gate.
// Any other runner is recorded under the name of the language, and recognised by its script's name.
function noteStart(runner, argv) {
  const inherited = process.env.TENAZ_COVER_INHERITED || '';
  const added = Object.entries(process.env)
    .filter(([name]) => !inherited.includes(` ${name} `) && name !== 'NODE_TEST_CONTEXT')
    .map((entry) => entry.join('='));
  const text = [runner, process.cwd(), process.execPath, ...argv, '\x1e'].join('\x1f') + added.join('\x1f');
  return () => fs.writeFileSync(unique('.start'), text);
}

// setFlags puts flags in the place of the command line's own coverage flags.
function setFlags(flags) {
  const valued = /^--(coverage(Directory|Reporters|Threshold|PathIgnorePatterns)|collectCoverageFrom|coverage\.(reporter|provider|reportsDirectory|include|exclude|thresholds\.(lines|functions|branches|statements)))$/;
  const args = process.argv.slice(2).filter((arg, i, all) =>
    !/^--(no-)?(coverage|collect-?coverage)/i.test(arg) && !valued.test(all[i - 1]));
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  args.splice(end, 0, ...flags);
  process.argv.splice(2, Infinity, ...args);
}

// The runner's root is not known here, so a file is asked for by its name alone.
const globs = [...new Set(files.map((file) => '**/' + path.basename(file).replace(/[^\w.-]/g, '?')))];

function jest() {
  setFlags([
    '--coverage', '--coverageReporters=json', `--coverageDirectory=${unique('.istanbul')}`, '--coverageThreshold={}',
    '--coveragePathIgnorePatterns=/node_modules/', ...globs.map((glob) => `--collectCoverageFrom=${glob}`),
  ]);
}

function vitest(script) {
  const provider = ['v8', 'istanbul'].find((name) => {
    try {
      return require.resolve(`@vitest/coverage-${name}/package.json`, { paths: [process.cwd(), script] });
    } catch {
      return false;
    }
  });
  if (!provider) {
    fs.writeFileSync(path.join(out, 'JavaScript.missing'), 'vitest has no coverage provider');
    return;
  }
  setFlags([
    '--coverage.enabled', `--coverage.provider=${provider}`, '--coverage.reporter=json', '--coverage.reportOnFailure',
    `--coverage.reportsDirectory=${unique('.istanbul')}`, '--coverage.thresholds=0', '--coverage.exclude=**/node_modules/**',
    ...globs.map((glob) => `--coverage.include=${glob}`),
  ]);
}

const toPath = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url);

// origins returns a function from a place in a script to one in its source.
function origins(file, source) {
  const url = [...source.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].pop()?.[1];
  try {
    const inline = url.startsWith('data:');
    const at = inline ? file : path.resolve(path.dirname(file), url);
    const payload = JSON.parse(inline ? Buffer.from(url.split(',')[1], 'base64') : fs.readFileSync(at));
    const map = new (require('module').SourceMap)(payload);
    return (line, column) => {
      const entry = map.findEntry(line, column);
      if (entry.generatedLine !== line || !entry.originalSource) return [];
      return [path.resolve(path.dirname(at), payload.sourceRoot || '', toPath(entry.originalSource)), entry.originalLine + 1];
    };
  } catch {
    return (line) => [file, line + 1];
  }
}

// lcov reports a line as run if a word on it ran and none is in a function that was never called.
function lcov(file, source, functions) {
  const [skipped, ran, uncalled] = [0, 1, 2];
  const states = new Uint8Array(source.length);
  const ranges = functions.flatMap((f) =>
    f.ranges.map((r, i) => ({ ...r, state: r.count ? ran : i ? skipped : uncalled })));
  ranges.sort((a, b) => b.endOffset - b.startOffset - (a.endOffset - a.startOffset));
  for (const r of ranges) states.fill(r.state, r.startOffset, r.endOffset);

  const origin = origins(file, source);
  const found = new Map(files.map((name) => [name, new Map()]));
  let offset = 0;
  source.split('\n').forEach((text, line) => {
    for (const word of text.replace(/\s\/\/ .*/, '').matchAll(/[\w$]+/g)) {
      const [name, n] = origin(line, word.index);
      const lines = found.get(name);
      lines?.set(n, Math.max(lines.get(n) ?? skipped, states[offset + word.index]));
    }
    offset += text.length + 1;
  });
  return [...found].filter(([, lines]) => lines.size).map(([name, lines]) =>
    `SF:${name}\n${[...lines].map(([n, state]) => `DA:${n},${+(state === ran)}\n`).join('')}end_of_record\n`).join('');
}

function v8(script) {
  const session = new (require('inspector').Session)();
  // A session on its own thread answers before post returns.
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => { answer = result; });
    return answer;
  };
  session.connect();
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  const direct = process.env.NODE_TEST_CONTEXT || !script.includes('/node_modules/');
  const started = direct ? noteStart('node --test', process.execArgv) : noteStart('JavaScript', [...process.execArgv, ...process.argv.slice(1)]);
  // This file stays behind if the process exits without writing its report.
  const pending = path.join(out, `JavaScript-${path.basename(unique('.pending'))}`);
  fs.writeFileSync(pending, '');
  const save = () => {
    const scripts = ask('Profiler.takePreciseCoverage').result
      .map((s) => ({ ...s, file: toPath(s.url) }))
      .filter((s) => s.file.startsWith(root) && !s.file.includes('/node_modules/') && !s.file.startsWith(__dirname));
    ask('Debugger.enable');
    const records = scripts.map((s) =>
      lcov(s.file, ask('Debugger.getScriptSource', { scriptId: s.scriptId })?.scriptSource ?? '', s.functions));
    session.disconnect();
    fs.writeFileSync(unique('.lcov'), records.join(''));
    fs.rmSync(pending, { force: true });
    const testFile = /(^|[/._-])(tests?|spec)[/._-]/;
    if (process.env.NODE_TEST_CONTEXT || scripts.some((s) => testFile.test(s.file.slice(root.length)))) started();
  };
  process.on('exit', save);
}

if (out && fs.existsSync(out) && require('worker_threads').isMainThread) {
  let script = process.argv[1] || '';
  try {
    script = fs.realpathSync(script);
  } catch {
    // Node was given code, or a name without its extension.
  }
  const argv = [...process.execArgv, ...process.argv.slice(1)];
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(script)) {
    noteStart('jest', argv)();
    jest();
  } else if (/\/vitest\/vitest\.mjs$/.test(script)) {
    noteStart('vitest', argv)();
    vitest(script);
  } else if (!/\/(jest-worker|vitest|tinypool|npm|pnpm|yarn|corepack|typescript)\/(bin|build|dist|lib)\//.test(script) &&
    (!process.execArgv.includes('--test') || process.execArgv.some((arg) => arg.endsWith('test-isolation=none')))) {
    v8(script);
  }
}
