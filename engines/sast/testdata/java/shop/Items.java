package shop;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.*;

@RestController
class Items {
    private JdbcTemplate jdbc;

    static class Item {
        private String name;
        private int count;
        String getName() { return name; }
        int getCount() { return count; }
    }

    @PostMapping("/items/{id}")
    String create(@PathVariable long id, @RequestParam String label, @RequestBody Item item) {
        jdbc.update("DELETE FROM t WHERE a = " + id + item.getCount());
        jdbc.update("DELETE FROM t WHERE a = '" + item.getName() + "'"); // want 89
        jdbc.update("DELETE FROM t WHERE a = ?", label);
        return "<b>" + label; // want 79
    }

    @GetMapping("/items")
    Item show(@RequestBody Item item) { return item; }

    void configure(HttpSecurity http) {
        http.csrf(csrf -> csrf.disable()); // want 352
        http.csrf(csrf -> csrf.csrfTokenRepository(null));
    }
}
