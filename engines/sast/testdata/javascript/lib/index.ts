export * from './jobs';
export { default as echo } from './jobs';
