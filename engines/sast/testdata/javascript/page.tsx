import { execSync } from 'child_process';
import { Controller, Get, Query } from '@nestjs/common';
import { NextRequest, NextResponse } from 'next/server';
import { useSearchParams } from 'next/navigation';

function Raw({ html }: { html: string }) {
  return <div dangerouslySetInnerHTML={{ __html: html }} />; // want 79
}

const Plain = (props: { text: string }) => <p title={props.text}>{props.text}</p>;

export function Search() {
  const q = useSearchParams().get('q') as string;
  document.title = location.hash;
  document.body.innerHTML = location.hash.slice(1); // want 79
  return <main><Raw html={q} /><Plain text={q} /></main>;
}

export async function POST(request: NextRequest) {
  const { command } = await request.json();
  execSync(command); // want 78
  return NextResponse.json({ command });
}

@Controller()
class Jobs {
  @Get()
  run(@Query('command') command: string, fixed: string) {
    execSync(command); // want 78
    execSync(fixed);
  }
}
