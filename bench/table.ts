import { type Figure, isMet, scoreOf } from "./figure.ts";

function line(name: string, cells: readonly string[]): string {
  return name.padEnd(62) + cells.map((cell) => cell.padStart(12)).join("");
}

export const HEADING = line("", ["Sluice", "Floor", "Ratio", "Target"]);

function targetOf({ at_most, at_least }: Figure): string {
  if (at_most !== undefined) return `≤ ${Number(at_most.toFixed(2))}`;
  return at_least === undefined ? "" : `≥ ${at_least}`;
}

export function rowOf(figure: Figure): string {
  const { name, unit, value, floor } = figure;
  const amount = (number: number) =>
    `${number < 100 ? number.toPrecision(3) : Math.round(number)} ${unit}`;
  const comparison = floor ? [amount(floor), scoreOf(figure).toFixed(2)] : ["", ""];
  const row = line(name, [amount(value), ...comparison, targetOf(figure)]);
  return isMet(figure) ? row : `${row}  missed`;
}
