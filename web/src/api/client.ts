import { sleep } from "./wait";

const retryDelaysMs = [50, 100, 200, 400, 800];
const timeoutMs = 20_000;

/** The server refused the request, so an earlier answer is no longer valid. */
export class Refusal extends Error {}

// A standby answers 503, and the next try may reach the leader.
const isBusy = (response: Response) => response.status === 503 || response.status === 429;

async function failure(response: Response): Promise<Error> {
  // A proxy on the way may answer with something other than a Status.
  const status = (await response.json().catch(() => null)) as { message?: string } | null;
  const message = status?.message ?? `The server answered ${response.status}.`;
  return response.status < 500 && !isBusy(response) ? new Refusal(message) : new Error(message);
}

async function send(path: string, signal: AbortSignal): Promise<Response> {
  // The path is resolved against the origin, since fetch refuses an address that holds a login.
  const url = new URL(path, location.origin + location.pathname);
  try {
    return await fetch(url, {
      cache: "no-store",
      signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
    });
  } catch (cause) {
    throw new Error("Muster does not answer.", { cause });
  }
}

export async function get(path: string, signal: AbortSignal): Promise<unknown> {
  let response = await send(path, signal);
  for (const delay of retryDelaysMs) {
    if (!isBusy(response)) break;
    await sleep(delay, signal);
    response = await send(path, signal);
  }
  if (!response.ok) throw await failure(response);
  return response.json();
}
