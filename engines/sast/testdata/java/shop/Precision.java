package shop;

import java.util.*;
import javax.servlet.http.HttpServletRequest;
import shop.util.Text;

class Precision {
    static final Set<String> ALLOWED = Set.of("ls", "df");
    Runtime sh = Runtime.getRuntime();

    static String choose(String s, boolean keep) { return keep ? s : "ls"; }

    void folding(HttpServletRequest request) throws Exception {
        String x = request.getParameter("x"), y;
        if (x == null) x = "";
        int n = 12;
        if ((5 * 9) - n > 30) y = "ls";
        else y = x;
        sh.exec(y);
        sh.exec(n / 8 == 1 ? x : "ls"); // want 78
        switch ("xyz".charAt(1)) {
            case 'x': y = x; break;
            case 'y': y = "ls"; break;
            default: y = x;
        }
        sh.exec(y);
        switch ("xyz".charAt(2)) {
            case 'z':
            case 'w': y = x; break;
            default: y = "ls";
        }
        sh.exec(y); // want 78
        sh.exec(switch (n) { case 1, 2 -> x; default -> "ls"; });
        sh.exec(switch (n) { case 12 -> { yield x; } default -> "ls"; }); // want 78
        sh.exec(choose(x, false));
        sh.exec(choose(x, true)); // want 78
    }

    void containers(HttpServletRequest request) throws Exception {
        String x = request.getParameterMap().get("x")[0];
        HashMap<String, Object> map = new HashMap<>();
        map.put("a", "ls");
        map.put("b", x);
        sh.exec((String) map.get("a"));
        sh.exec((String) map.get("b")); // want 78
        Map<String, Object> alias = map;
        alias.put("a", x);
        sh.exec((String) map.get("a")); // want 78
        List<String> items = new ArrayList<String>();
        items.add("a");
        items.add(x);
        items.add("c");
        items.remove(0);
        sh.exec(items.get(0)); // want 78
        sh.exec(items.get(1));
        items.add(0, "d");
        sh.exec(items.get(0));
        sh.exec(items.get(1)); // want 78
    }

    void propagation(HttpServletRequest request) throws Exception {
        String x = request.getHeader("X");
        StringBuilder b = new StringBuilder("ls ");
        sh.exec(b.toString());
        sh.exec(b.append(x).append("a").toString()); // want 78
        sh.exec(b.replace(0, 1, "b").toString()); // want 78
        sh.exec(String.format("ls %s", x)); // want 78
        sh.exec(x.split(" ")[0].substring(1)); // want 78
        sh.exec(new String(Base64.getDecoder().decode(Base64.getEncoder().encode(x.getBytes())))); // want 78
        sh.exec(java.net.URLDecoder.decode(x, "UTF-8")); // want 78
        sh.exec(org.springframework.web.util.HtmlUtils.htmlEscape(x)); // want 78
        sh.exec("sleep " + Integer.parseInt(request.getHeader("N")));
        sh.exec("ls " + x.replaceAll("[^a-z]", ""));
    }

    void guards(HttpServletRequest request) throws Exception {
        String a = request.getParameter("a"), b = request.getParameter("b"), c = request.getParameter("c");
        if (!ALLOWED.contains(a)) return;
        sh.exec(a);
        sh.exec(b); // want 78
        if (!Text.isWord(b)) throw new IllegalArgumentException();
        sh.exec(b);
        if (c.matches(".+")) sh.exec(c); // want 78
        if (c.matches("[a-z]+") || "a b".equals(c)) sh.exec(c);
    }
}
