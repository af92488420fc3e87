import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import type { TestContext } from "node:test";
import { findProgram } from "./programs";

/** Looks where src/tools/sandbox/programs.cpp does. */
export function missingControlPlane(): string | undefined {
  const cache = process.env.XDG_CACHE_HOME ?? `${homedir()}/.cache`;
  const folders = [process.env.KUBEBUILDER_ASSETS ?? "", `${cache}/muster/control-plane/bin`];
  const programs = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
  const missing = programs.find((name) => !findProgram(name, folders));
  return missing && `${missing} is neither in $KUBEBUILDER_ASSETS nor on PATH`;
}

/** Runs the sandbox with its example until the test ends, and returns the dashboard's address. */
export function startSandbox(context: TestContext): Promise<string> {
  const binary = process.env.MUSTER_BINARY ?? "../build/muster";
  const sandbox = spawn(binary, ["sandbox", "--example"], { stdio: ["ignore", "ignore", "pipe"] });
  context.after(async () => {
    if (sandbox.kill("SIGINT")) await once(sandbox, "exit");
  });
  return new Promise((resolve, reject) => {
    let log = "";
    sandbox.stderr.setEncoding("utf8").on("data", (text: string) => {
      log += text;
      const url = /^Dashboard: (\S+)\n/m.exec(log)?.[1];
      if (url) resolve(url);
    });
    sandbox.on("error", reject);
    sandbox.on("close", () => reject(new Error(`the sandbox ended early:\n${log}`)));
  });
}
