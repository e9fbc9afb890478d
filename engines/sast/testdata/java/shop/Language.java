package shop;

import static shop.util.Text.shout;

import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import javax.servlet.http.*;
import shop.util.*;

public class Language extends HttpServlet {
    private static final Runtime SH = Runtime.getRuntime();
    private static String lastSeen;
    private String user;
    private String host = "localhost";
    private Filter injected;

    void imports(HttpServletRequest request) throws Exception {
        String x = request.getParameter("x");
        SH.exec(shout(x)); // want 78
        SH.exec(Text.shout(x, 2));
        SH.exec(new shop.util.Text(request).field("a")); // want 78
        SH.exec(new Text(request).label("a"));
        Text.run(x);
        SH.exec(Filter.create().apply(x)); // want 78
        SH.exec(injected.apply(x)); // want 78
        Filter drop = new Filter.Drop();
        SH.exec(drop.apply(x));
    }

    static class Job {
        protected String command, name = "job";
        Job(String command) { this.command = command; }
        String text() { return command; }
    }

    static class QuietJob extends Job {
        QuietJob(String command) { super("true"); name = command; }
    }

    private class Inner {
        String keep(String s) { return s; }
        String drop(String s) { return host; }
    }

    record Pair(String left, String right) {}

    void classes(HttpServletRequest request) throws Exception {
        String x = request.getHeaders("X").nextElement();
        SH.exec(new Job(x).text()); // want 78
        SH.exec(new Job(x).name);
        SH.exec(new QuietJob(x).text());
        SH.exec(new QuietJob(x).name); // want 78
        SH.exec(new Inner().keep(x)); // want 78
        SH.exec(new Inner().drop(x));
        SH.exec(new Pair(x, "a").left()); // want 78
        SH.exec(new Pair(x, "a").right());
    }

    static String second(String... all) { return all[1]; }

    void functions(HttpServletRequest request) throws Exception {
        String x = request.getQueryString();
        Function<String, String> keep = s -> s + x, drop = s -> "ls";
        SH.exec(keep.apply("a")); // want 78
        SH.exec(drop.apply(x));
        SH.exec(second("a", x)); // want 78
        SH.exec(second(x, "ls"));
        SH.exec(CompletableFuture.supplyAsync(() -> x).get()); // want 78
        new Thread(new Runnable() {
            public void run() {
                try { SH.exec(x); } catch (Exception e) {} // want 78
            }
        }).start();
        for (Cookie cookie : request.getCookies()) {
            if (cookie.getName().equals("a")) SH.exec(cookie.getValue()); // want 78
        }
    }

    void remember(HttpServletRequest request) {
        lastSeen = request.getParameter("a");
        user = request.getParameterValues("b")[0];
    }

    void recall() throws Exception {
        SH.exec(lastSeen); // want 78
        SH.exec(this.user); // want 78
        SH.exec(host);
    }

    String repeat(String s, int n) { return n == 0 ? s : repeat(s + "x", n - 1); }

    String forget(String s, int n) { return n == 0 ? "ls" : forget(s, n - 1); }

    void control(HttpServletRequest request, int n) throws Exception {
        String x = request.getParameterNames().nextElement();
        SH.exec(repeat(x, n)); // want 78
        SH.exec(forget(x, n));
        try {
            throw new IllegalStateException(x);
        } catch (IllegalStateException e) {
            SH.exec(e.getMessage()); // want 78
        }
    }
}
