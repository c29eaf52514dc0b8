// Every Node that the user's command starts runs this. In Jest, Vitest and Mocha it records the run, for `records.py`.
// Nothing here may throw into the runner, and the syntax is that of old versions.
"use strict";
const fs = require("fs");
const path = require("path");

const JEST = /\/node_modules\/((jest|jest-cli)\/bin\/jest|react-scripts\/scripts\/test)\.js$/;
const MOCHA = /\/node_modules\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/;
const VITEST = /\/node_modules\/vitest\/vitest\.mjs$/;

function quietly(action) {
  try {
    return action();
  } catch (error) {
    return undefined; // the runner's closing lines are left to go by
  }
}

function outputPosition() {
  const stat = fs.fstatSync(1);
  return [stat.ino, stat.size];
}

// A runner that a test starts is not to be recorded.
function hideFromChildren() {
  const ours = /\s*--require=("[^"]*|\S*)\/node_modules\/handoff\.cjs"?/g;
  const rest = (process.env.NODE_OPTIONS || "").replace(ours, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

// `getTests` gives [name, outcome] for each test.
function recordAtExit(runner, getTests) {
  const start = outputPosition();
  const write = fs.writeFileSync; // a test may leave it mocked
  const file = path.join(__dirname, "..", `${process.pid}-${process.hrtime().join("-")}.json`);
  process.on("exit", (code) =>
    quietly(() => {
      const tests = getTests().map(([name, outcome]) => [Buffer.from(name).toString(), outcome]); // valid Unicode
      write(file, JSON.stringify({ runner, tests, start, end: outputPosition(), fails_if_empty: code !== 0 }));
    })
  );
}

// `replace` sees what each `require` gives, and may return something to give in its place.
function onRequire(replace) {
  const Module = require("module");
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    return quietly(() => replace(request, loaded)) || loaded;
  };
}

function outcomeOf(state) {
  if (state === "passed" || state === "pass") return "passed";
  if (state === "failed" || state === "fail") return "failed";
  return "skipped";
}

function jestTests(results) {
  const tests = [];
  for (const file of results.testResults) {
    if (file.testExecError) tests.push([file.testFilePath, "failed"]);
    for (const test of file.testResults) {
      const name = [file.testFilePath, ...test.ancestorTitles, test.title].join(" > ");
      tests.push([name, test.failing && test.status === "passed" ? "skipped" : outcomeOf(test.status)]);
    }
  }
  return tests;
}

function watchJest() {
  let results;
  hideFromChildren();
  recordAtExit("jest", () => jestTests(results));
  onRequire((request, core) => {
    if (request !== "@jest/core" || !core.runCLI) return undefined;
    const runCLI = (...args) =>
      core.runCLI(...args).then((answer) => {
        results = answer.results;
        return answer;
      });
    return Object.defineProperty(Object.create(core), "runCLI", { value: runCLI, enumerable: true });
  });
}

function watchMocha() {
  let outermost;
  const tests = new Map(); // by test, since one that has passed can still fail
  const outcomes = { pass: "passed", fail: "failed", pending: "skipped" };
  function note(runner, event, test) {
    if (event === "start" && !outermost) {
      outermost = runner;
      hideFromChildren(); // no sooner: Mocha starts itself again to pass options to Node
      recordAtExit("mocha", () => [...tests.values()]);
    } else if (runner === outermost && outcomes[event]) {
      const isDryRun = runner._opts && runner._opts.dryRun; // every test then passes without being run
      tests.set(test, [`${test.file || ""} > ${test.fullTitle()}`, isDryRun ? "skipped" : outcomes[event]]);
    }
  }
  onRequire((request, loaded) => {
    if (outermost || !/\/runner(\.c?js)?$/.test(request)) return;
    const Runner = loaded.Runner || loaded;
    if (!Runner.prototype.runSuite) return;
    const emit = Runner.prototype.emit;
    Runner.prototype.emit = function (event, test) {
      quietly(() => note(this, event, test));
      return emit.apply(this, arguments);
    };
  });
}

function vitestTests(task, name, tests) {
  const result = task.result || {};
  if (!task.tasks) {
    tests.push([name, task.fails && result.state === "pass" ? "skipped" : outcomeOf(result.state)]);
    return;
  }
  if (result.state === "fail" && result.errors && result.errors.length) tests.push([name, "failed"]);
  for (const child of task.tasks) vitestTests(child, `${name} > ${child.name}`, tests);
}

// A reporter on the command line would replace those of the config. The sequencer is public, and is given the state.
function watchVitest(program) {
  let vitest;
  hideFromChildren();
  recordAtExit("vitest", () => {
    const tests = [];
    for (const file of vitest.state.getFiles()) vitestTests(file, file.filepath, tests);
    if (vitest.state.getUnhandledErrors().length) tests.push(["unhandled error", "failed"]);
    return tests;
  });
  function patch({ BaseSequencer }) {
    const sort = BaseSequencer.prototype.sort;
    BaseSequencer.prototype.sort = function () {
      vitest = vitest || this.ctx;
      return sort.apply(this, arguments);
    };
  }
  const api = require("url").pathToFileURL(path.join(program, "../dist/node.js"));
  setImmediate(() => import(api.href).then(patch).catch(() => {}));
}

quietly(() => {
  if (process.env.NODE_TEST_CONTEXT) return hideFromChildren(); // a test of Node's own runner
  const program = fs.realpathSync(process.argv[1]);
  if (JEST.test(program)) watchJest();
  else if (MOCHA.test(program)) watchMocha();
  else if (VITEST.test(program)) watchVitest(program);
});
