import { get, Refusal } from "./client";
import { sleep, untilVisible } from "./wait";

const periodMs = 2000;
const staleAfterMs = 6000;

export type Addresses = Record<string, string>;
export type Answers = Record<string, unknown>;

async function getAll(addresses: Addresses, signal: AbortSignal): Promise<Answers> {
  const answers = Object.entries(addresses).map(
    async ([name, path]) => [name, await get(path, signal)] as const,
  );
  return Object.fromEntries(await Promise.all(answers));
}

/** Keeps the answers to a set of views up to date, while the page is visible. */
export class Feed {
  answers: Answers | undefined;
  error: Error | undefined;
  private heardAt: number | undefined;
  private readonly madeAt = Date.now();
  private readonly stopper = new AbortController();

  constructor(
    readonly addresses: Addresses,
    private readonly onChange: () => void,
  ) {}

  /** Milliseconds since the server last answered. */
  get age(): number | undefined {
    return this.heardAt === undefined ? undefined : Date.now() - this.heardAt;
  }

  get stale(): boolean {
    const failing = this.error !== undefined && !(this.error instanceof Refusal);
    return failing || Date.now() - (this.heardAt ?? this.madeAt) > staleAfterMs;
  }

  async run(delayMs: number): Promise<void> {
    const { signal } = this.stopper;
    await sleep(delayMs, signal);
    while (!signal.aborted) {
      await this.refresh(signal);
      await sleep(periodMs, signal);
      await untilVisible();
    }
  }

  stop(): void {
    this.stopper.abort();
  }

  private async refresh(signal: AbortSignal): Promise<void> {
    try {
      this.hear(await getAll(this.addresses, signal));
      this.error = undefined;
    } catch (error) {
      if (error instanceof Refusal) this.hear(undefined);
      this.error = error as Error;
    }
    if (!signal.aborted) this.onChange();
  }

  private hear(answers: Answers | undefined): void {
    this.answers = answers;
    this.heardAt = Date.now();
  }
}
