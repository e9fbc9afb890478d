export interface Named { name(): string }

export class Job implements Named {
  constructor(protected command: string, private label: string = 'job') {}
  text(): string { return this.command; }
  name(): string { return this.label; }
  get title() { return this.label; }
  static of(command: string) { return new Job(command); }
}

export class QuietJob extends Job {
  constructor(command: string) { super('true', command); }
}

export default function <T>(value: T): T { return value; }
