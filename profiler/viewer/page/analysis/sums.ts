// Every figure of the page is a sum over samples, of their weights and of their ticks.

export interface Amount {
  /** In a comparison, of both profiles together. */
  weight: number;
  ticks: number;
  /** 0 unless the samples have variances of their own. */
  variance: number;
  /** The first profile's part of the above; 0 outside a comparison. */
  weightBefore: number;
  ticksBefore: number;
  varianceBefore: number;
}

/** An Amount for each row of some table. */
export class Sums {
  /** A weight and its ticks lie side by side, so that adding them touches one cache line. */
  private pairs: Float64Array;
  /** These two are made on first use, which comes only in a comparison. */
  private before: Sums | null = null;
  private variances: Float64Array | null = null;

  constructor(private rows: number) {
    this.pairs = new Float64Array(2 * rows);
  }

  addSample(row: number, weight: number, ticks: number): void {
    this.pairs[2 * row] += weight;
    this.pairs[2 * row + 1] += ticks;
  }

  addVariance(row: number, variance: number): void {
    this.variances ??= new Float64Array(this.rows);
    this.variances[row] += variance;
  }

  /** The first profile's part. Samples that are added to it must also be added to the whole. */
  partBefore(): Sums {
    this.before ??= new Sums(this.rows);
    return this.before;
  }

  add(row: number, source: Sums, sourceRow: number): void {
    this.pairs[2 * row] += source.pairs[2 * sourceRow];
    this.pairs[2 * row + 1] += source.pairs[2 * sourceRow + 1];
    if (source.variances !== null) this.addVariance(row, source.variances[sourceRow]);
    if (source.before !== null) this.partBefore().add(row, source.before, sourceRow);
  }

  weight(row: number): number {
    return this.pairs[2 * row];
  }

  has(row: number): boolean {
    return this.pairs[2 * row] !== 0 || this.pairs[2 * row + 1] !== 0;
  }

  get(row: number): Amount {
    return {
      weight: this.pairs[2 * row],
      ticks: this.pairs[2 * row + 1],
      variance: this.variances?.[row] ?? 0,
      weightBefore: this.before?.pairs[2 * row] ?? 0,
      ticksBefore: this.before?.pairs[2 * row + 1] ?? 0,
      varianceBefore: this.before?.variances?.[row] ?? 0,
    };
  }

  /** The weight of every row. */
  weights(): Float64Array {
    const weights = new Float64Array(this.rows);
    for (let row = 0; row < weights.length; row++) weights[row] = this.pairs[2 * row];
    return weights;
  }

  /** The rows that some sample counts in. */
  usedRows(): Int32Array {
    const rows = new Int32Array(this.rows);
    let count = 0;
    for (let row = 0; row < rows.length; row++) if (this.has(row)) rows[count++] = row;
    return rows.subarray(0, count);
  }

  /** The sum of all rows. */
  whole(): Amount {
    const whole = new Sums(1);
    for (let row = 0; row < this.rows; row++) whole.add(0, this, row);
    return whole.get(0);
  }

  /** Multiplies the first profile's weights. */
  scaleBefore(factor: number): void {
    if (factor === 1) return;
    const part = this.partBefore();
    for (let row = 0; row < this.rows; row++) {
      const growth = part.weight(row) * (factor - 1);
      part.addSample(row, growth, 0);
      this.addSample(row, growth, 0);
      if (part.variances === null) continue;
      const varianceGrowth = part.variances[row] * (factor ** 2 - 1);
      part.addVariance(row, varianceGrowth);
      this.addVariance(row, varianceGrowth);
    }
  }

  reserve(rows: number): void {
    if (rows <= this.rows) return;
    const old = this.pairs;
    this.rows = 2 * rows;
    this.pairs = new Float64Array(2 * this.rows);
    this.pairs.set(old);
    if (this.variances !== null) {
      const variances = new Float64Array(this.rows);
      variances.set(this.variances);
      this.variances = variances;
    }
    this.before?.reserve(rows);
  }
}

/** For each row of a tree with parent < row, the sum of `self` over the row and its descendants. */
export function subtreeSums(parent: Int32Array, self: Sums): Sums {
  const total = new Sums(parent.length);
  for (let row = parent.length - 1; row > 0; row--) {
    total.add(row, self, row);
    total.add(parent[row], total, row);
  }
  return total;
}
