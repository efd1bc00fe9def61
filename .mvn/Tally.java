import java.io.File;
import java.time.Instant;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Document;

/**
 * Prints one line for a module's tests, in place of the hundreds that jvm.config turns off. The arguments are its name, the folder of
 * its reports, and when the build began.
 */
public class Tally {
    public static void main(String[] args) throws Exception {
        long began = Instant.parse(args[2]).toEpochMilli();
        File[] reports = new File(args[1]).listFiles(file -> file.getName().startsWith("TEST-") && file.lastModified() >= began);
        if (reports == null || reports.length == 0) {
            System.out.printf("%-20s Built%n", args[0]);
            return;
        }
        String[] tags = {"testcase", "failure", "error", "skipped"};
        int[] counts = new int[tags.length];
        for (File file : reports) {
            Document report = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file);
            for (int i = 0; i < tags.length; i++) {
                counts[i] += report.getElementsByTagName(tags[i]).getLength();
            }
        }
        System.out.printf(
                "%-20s Tests run: %d, Failures: %d, Errors: %d, Skipped: %d%n",
                args[0], counts[0], counts[1], counts[2], counts[3]);
    }
}
