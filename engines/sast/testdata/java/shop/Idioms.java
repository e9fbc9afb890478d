package shop;

import java.util.*;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

class Idioms {
    Runtime sh = Runtime.getRuntime();

    static class Builder {
        private String a, b;
        Builder a(String a) { this.a = a; return this; }
        Builder b(String b) { this.b = b; return this; }
        String getA() { return a; }
        String getB() { return b; }
    }

    static String of(String s) { return s; }

    static String of(int n) { return "ls"; }

    void collections(String untrusted) throws Exception {
        String x = untrusted;
        String[][] grid = new String[2][2];
        grid[0][1] = x;
        sh.exec(grid[0][1]); // want 78
        sh.exec(grid[1][0]);
        Queue<String> queue = new LinkedList<>();
        queue.offer("a");
        queue.offer(x);
        sh.exec(queue.poll());
        sh.exec(queue.poll()); // want 78
        Stack<String> stack = new Stack<>();
        stack.push(x);
        stack.push("a");
        sh.exec(stack.pop());
        sh.exec(stack.pop()); // want 78
        Map<String, String> map = new HashMap<>();
        map.put("a", x);
        for (Map.Entry<String, String> e : map.entrySet()) {
            sh.exec(e.getKey());
            sh.exec(e.getValue()); // want 78
        }
        map.remove("a");
        sh.exec(map.toString());
        sh.exec(List.of(x).stream().map(String::trim).collect(Collectors.joining())); // want 78
        sh.exec(List.of(x).stream().map(s -> "a").collect(Collectors.joining()));
        sh.exec(Optional.of(x).orElse("a")); // want 78
        sh.exec(Optional.of(x).get()); // want 78
        AtomicReference<String> ref = new AtomicReference<>();
        ref.set(x);
        sh.exec(ref.get()); // want 78
        StringJoiner joiner = new StringJoiner(" ");
        joiner.add(x);
        sh.exec(joiner.toString()); // want 78
        sh.exec(new StringTokenizer(x).nextToken()); // want 78
        char[] chars = new char[9];
        x.getChars(0, 9, chars, 0);
        sh.exec(new String(chars)); // want 78
        List<String> items = new ArrayList<>(List.of("a", x));
        items.set(1, "b");
        sh.exec(String.join(" ", items));
    }

    void objects(String untrusted) throws Exception {
        String x = untrusted;
        Builder b = new Builder().a(x).b("ls");
        sh.exec(b.getA()); // want 78
        sh.exec(b.getB());
        sh.exec(of(x)); // want 78
        sh.exec(Builder.class.getMethod("getA").invoke(b).toString()); // want 78
        String y = x;
        for (int i = 0; i < 1; i++) y = "ls";
        sh.exec(y);
        while (true) { y = x; break; }
        sh.exec(y); // want 78
    }
}
