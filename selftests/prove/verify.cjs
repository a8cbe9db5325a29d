// SPDX-License-Identifier: MIT
//
// usage: node verify.cjs NODE_MODULES
//
// For each line [key, public signals, proof], prints what `snarkjs groth16 verify` decides.
// One process serves many proofs, since snarkjs takes far longer to start than to verify.
const path = require("node:path");
const readline = require("node:readline");

const snarkjs = require(path.resolve(process.argv[2], "snarkjs/build/main.cjs"));

async function main() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    console.log(await snarkjs.groth16.verify(...JSON.parse(line)));
  }
  process.exit(0);
}

main();
