// SPDX-License-Identifier: MIT
//
// usage: node make-keys.cjs NODE_MODULES CIRCUITS
//
// Fills the current folder with CURVE/NAME.zkey, NAME.vk.json, and NAME.N.wtns with the
// public signals in NAME.N.json. The ceremonies' entropy is public: these keys are for tests.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const [modules, circuits] = process.argv.slice(2).map((folder) => path.resolve(folder));
const snarkjs = require(path.join(modules, "snarkjs/build/main.cjs"));

const INPUTS = {
  weighted: [
    { factor: 7, values: Array.from({ length: 75 }, (_, i) => -(i ** 5)) },
    { factor: -2, values: Array.from({ length: 75 }, (_, i) => i % 2) },
    { factor: 0, values: Array(75).fill(0) },
  ],
  hidden: [{ a: 3, b: 11 }],
  bare: [{ a: -5 }],
  poseidon: [{ inputs: [1, 2] }],
  less: [{ in: [1234567, 7654321] }],
};
// A ceremony's time doubles with each power.
const CURVES = {
  bn128: { power: 8, names: ["weighted", "hidden", "bare", "poseidon"] },
  bls12381: { power: 5, names: ["weighted", "hidden", "less"] },
};

function save(file, value) {
  fs.writeFileSync(file, JSON.stringify(value));
}

async function holdCeremony(curve, power) {
  await snarkjs.powersOfTau.newAccumulator(curve, power, "work/0.ptau");
  await snarkjs.powersOfTau.contribute("work/0.ptau", "work/1.ptau", "test", "test");
  await snarkjs.powersOfTau.preparePhase2("work/1.ptau", "work/final.ptau");
}

async function makeKey(prime, name) {
  const stem = `${prime}/${name}`;
  const options = ["--r1cs", "--wasm", "--O2", "--prime", prime, "-l", "work", "-o", "work"];

  execFileSync(process.execPath, [`${modules}/circom2/cli.js`, `work/${name}.circom`, ...options]);
  await snarkjs.zKey.newZKey(`work/${name}.r1cs`, "work/final.ptau", "work/0.zkey");
  await snarkjs.zKey.contribute("work/0.zkey", `${stem}.zkey`, "test", "test");
  const key = await snarkjs.zKey.exportVerificationKey(`${stem}.zkey`);

  save(`${stem}.vk.json`, key);
  for (const [index, input] of INPUTS[name].entries()) {
    const witness = `${stem}.${index}.wtns`;

    await snarkjs.wtns.calculate(input, `work/${name}_js/${name}.wasm`, witness);
    const values = await snarkjs.wtns.exportJson(witness);

    save(`${stem}.${index}.json`, values.slice(1, 1 + key.nPublic).map(String));
  }
}

async function main() {
  fs.cpSync(circuits, "work", { recursive: true });
  fs.cpSync(`${modules}/circomlib/circuits`, "work/circomlib/circuits", { recursive: true });
  for (const [prime, { power, names }] of Object.entries(CURVES)) {
    const curve = await snarkjs.curves.getCurveFromName(prime);

    fs.mkdirSync(prime);
    await holdCeremony(curve, power);
    for (const name of names) await makeKey(prime, name);
    await snarkjs.plonk.setup("work/hidden.r1cs", "work/final.ptau", `${prime}/plonk.zkey`);
    await curve.terminate();
  }
  fs.rmSync("work", { recursive: true });
}

main();
