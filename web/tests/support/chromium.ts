import { chromium, type Browser } from "playwright-core";
import { findProgram } from "./programs";

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? findProgram("chromium");
  if (!executablePath) throw new Error("chromium is neither on PATH nor named by $CHROMIUM");
  return chromium.launch({
    executablePath,
    // The last keeps the browser's own services from looking up any host.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
