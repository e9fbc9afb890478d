package shop.util;

import java.util.regex.Pattern;
import javax.servlet.http.HttpServletRequest;

public class Text {
    public static final String CIPHER = "DES/CBC/PKCS5Padding";
    private static final Pattern WORD = Pattern.compile("\\w+");
    private final HttpServletRequest request;

    public Text(HttpServletRequest request) { this.request = request; }

    public String field(String name) { return request.getParameter(name); }

    public String label(String name) { return "label"; }

    public static String shout(String s) { return s.toUpperCase(); }

    public static String shout(String s, int times) { return "ls"; }

    public static boolean isWord(String s) { return s != null && WORD.matcher(s).matches(); }

    public static void run(String command) throws Exception {
        Runtime.getRuntime().exec(command); // want 78
    }
}
