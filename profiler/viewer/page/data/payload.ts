// Unpacks what payload.cc wrote: base64 of gzip of a run of sections. A section is its size in
// bytes as a double, then its bytes, padded to a multiple of eight. The first one is JSON.

export class Payload {
  private offset = 0;

  constructor(private readonly buffer: ArrayBuffer) {}

  json<T>(): T {
    const [start, size] = this.nextSection();
    return JSON.parse(new TextDecoder().decode(new Uint8Array(this.buffer, start, size)));
  }

  integers(): Int32Array {
    const [start, size] = this.nextSection();
    return new Int32Array(this.buffer, start, size / Int32Array.BYTES_PER_ELEMENT);
  }

  doubles(): Float64Array {
    const [start, size] = this.nextSection();
    return new Float64Array(this.buffer, start, size / Float64Array.BYTES_PER_ELEMENT);
  }

  private nextSection(): [start: number, size: number] {
    const size = new DataView(this.buffer).getFloat64(this.offset, true);
    const start = this.offset + 8;
    this.offset = start + Math.ceil(size / 8) * 8;
    return [start, size];
  }
}

export async function unpack(base64: string): Promise<Payload> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Payload(await new Response(stream).arrayBuffer());
}
