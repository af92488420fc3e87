import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function findProgram(name: string, moreFolders: string[] = []): string | undefined {
  return [...(process.env.PATH?.split(delimiter) ?? []), ...moreFolders]
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
