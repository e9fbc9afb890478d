// A call through cgo costs about a microsecond a node, as much as parsing it. So one call
// parses a file and copies its whole tree out.
#include "flatten.h"

static Record record_at(const TSTreeCursor *cursor) {
  TSNode node = ts_tree_cursor_current_node(cursor);
  TSPoint start = ts_node_start_point(node), end = ts_node_end_point(node);
  bool ends_with_newline = end.column == 0 && end.row > start.row;
  return (Record){
      .start = ts_node_start_byte(node),
      .end = ts_node_end_byte(node),
      .line = start.row + 1,
      .end_line = end.row + !ends_with_newline,
      .kind = ts_node_symbol(node),
      .field = ts_tree_cursor_current_field_id(cursor),
      .flags = ts_node_is_named(node) | ts_node_is_missing(node) << 1 | ts_node_has_error(node) << 2 | ts_node_is_extra(node) << 3,
  };
}

static FlatStatus copy_tree(TSTreeCursor *cursor, Flat *flat, uint32_t capacity, uint32_t max_depth) {
  uint32_t parents[max_depth], depth = 0;
  while (flat->count < capacity) {
    if (depth > 0) flat->records[parents[depth - 1]].count++;
    flat->records[flat->count++] = record_at(cursor);
    if (ts_tree_cursor_goto_first_child(cursor)) {
      if (depth == max_depth) return FLAT_TOO_DEEP;
      parents[depth++] = flat->count - 1;
      continue;
    }
    while (!ts_tree_cursor_goto_next_sibling(cursor)) {
      if (!ts_tree_cursor_goto_parent(cursor)) return FLAT_OK;
      depth--;
    }
  }
  return FLAT_FAILED;
}

Flat glovebox_flatten(const void *language, const char *source, uint32_t size, uint32_t max_depth, uint64_t micros) {
  Flat flat = {.status = FLAT_TOO_SLOW};
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, language);
  ts_parser_set_timeout_micros(parser, micros);
  TSTree *tree = ts_parser_parse_string(parser, NULL, source, size);
  ts_parser_delete(parser);
  if (!tree) return flat;

  TSNode root = ts_tree_root_node(tree);
  uint32_t capacity = ts_node_descendant_count(root);
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  flat.records = malloc(capacity * sizeof(Record));
  flat.status = flat.records ? copy_tree(&cursor, &flat, capacity, max_depth) : FLAT_FAILED;
  ts_tree_cursor_delete(&cursor);
  ts_tree_delete(tree);
  return flat;
}
