interface Column {
  readonly type: string;
  readonly isNullable: boolean;
  readonly encoding: "json" | "flags" | "plain";
}

type Scalar<Type> = Type extends "TEXT" ? string : Type extends "INTEGER" | "REAL" ? number : never;

type NullFault<Value, Of extends Column> = unknown extends Value
  ? never
  : undefined extends Value
    ? "is optional, which no column is"
    : (null extends Value ? true : false) extends Of["isNullable"]
      ? never
      : Of["isNullable"] extends true
        ? "may be null in the table, but not in the row"
        : "may be null in the row, but not in the table";

type ValueFault<Value, Of extends Column> = {
  json: Of["type"] extends "TEXT" ? never : "is in json, but is not TEXT";
  flags: [Value, Of["type"]] extends [boolean, "INTEGER"]
    ? never
    : "is in flags, but is not a boolean in an INTEGER";
  plain: [Value] extends [Scalar<Of["type"]>]
    ? never
    : [Value] extends [boolean]
      ? "is missing from flags"
      : [Value] extends [string | number]
        ? `does not fit ${Of["type"]}`
        : "is missing from json";
}[Of["encoding"]];

type Fault<
  Row,
  Columns extends Record<string, Column>,
  Name extends string,
> = Name extends keyof Row
  ? Name extends keyof Columns
    ? NullFault<Row[Name], Columns[Name]> | ValueFault<NonNullable<Row[Name]>, Columns[Name]>
    : "has no column"
  : "is missing from the row";

type Faults<Row, Columns extends Record<string, Column>> = {
  [Name in (keyof Row | keyof Columns) & string]: `${Name} ${Fault<Row, Columns, Name>}`;
}[(keyof Row | keyof Columns) & string];

/** A sentence for each way in which a table's row type differs from its columns, or `never`. */
export type RowFaults<
  Name extends string,
  Table,
  Columns extends Record<string, Column>,
> = Table extends { insert(...args: never): infer Row }
  ? `${Name}.${Faults<Row, Columns>}`
  : "This is not a table.";
