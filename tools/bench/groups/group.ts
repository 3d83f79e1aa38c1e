import type { Contender } from "../contender";
import { MEGABYTE } from "../data/dataset";
import type { ShapeName } from "../data/shapes";
import type { NamedProfile } from "../profile";
import type { Row } from "../rows/row";
import type { Workshop } from "../workshop";

export const MEMORY_TARGET_BYTES = 300 * MEGABYTE;
export const STALL_TARGET_MS = 100;

/** What the command line asked for. Where it is silent, each group has its own choice. */
export interface Plan {
  workshop: Workshop;
  rows: Row[] | undefined;
  shapes: ShapeName[] | undefined;
  runs: number | undefined;
  scale: number;
  /** Collects profiles, when they were asked for. */
  profiles: NamedProfile[] | undefined;
}

export type Group = (plan: Plan) => Promise<void>;

export const scaled = (count: number, { scale }: Plan): number => Math.max(1, Math.ceil(count * scale));

/** A run of its own, since the profiler slows what it watches. */
export async function profileIfAsked({ profiles }: Plan, pack: Contender, name: string, count: number): Promise<void> {
  if (!profiles) return;
  const { profile } = await pack.run({ count, isProfiled: true });
  if (profile) profiles.push({ name, profile });
}
