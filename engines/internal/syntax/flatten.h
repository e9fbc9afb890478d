#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// The part of tree-sitter 0.25's api.h that is used here. The library comes with
// go-tree-sitter, whose headers cgo cannot include from another module.
typedef struct TSLanguage TSLanguage;
typedef struct TSParser TSParser;
typedef struct TSTree TSTree;
typedef struct { uint32_t row, column; } TSPoint;
typedef struct { uint32_t context[4]; const void *id; const TSTree *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
TSParser *ts_parser_new(void);
void ts_parser_delete(TSParser *);
bool ts_parser_set_language(TSParser *, const TSLanguage *);
void ts_parser_set_timeout_micros(TSParser *, uint64_t);
TSTree *ts_parser_parse_string(TSParser *, const TSTree *, const char *, uint32_t);
void ts_tree_delete(TSTree *);
TSNode ts_tree_root_node(const TSTree *);
uint32_t ts_node_descendant_count(TSNode), ts_node_start_byte(TSNode), ts_node_end_byte(TSNode);
TSPoint ts_node_start_point(TSNode), ts_node_end_point(TSNode);
uint16_t ts_node_symbol(TSNode);
bool ts_node_is_named(TSNode), ts_node_is_missing(TSNode), ts_node_has_error(TSNode), ts_node_is_extra(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *), ts_tree_cursor_goto_next_sibling(TSTreeCursor *),
    ts_tree_cursor_goto_parent(TSTreeCursor *);

// Record has the layout of the Go type record.
typedef struct {
  uint32_t start, end, line, end_line, count;
  uint16_t kind, field;
  uint32_t flags;
} Record;

typedef enum { FLAT_OK, FLAT_TOO_SLOW, FLAT_TOO_DEEP, FLAT_FAILED } FlatStatus;

// Flat is a tree in preorder. The caller frees records.
typedef struct {
  Record *records;
  uint32_t count;
  FlatStatus status;
} Flat;

Flat glovebox_flatten(const void *language, const char *source, uint32_t size, uint32_t max_depth, uint64_t micros);
