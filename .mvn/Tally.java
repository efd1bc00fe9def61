import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Document;

/** Prints one line for a module's tests, in place of the hundreds that jvm.config turns off. The arguments are its name and its reports. */
public class Tally {
    public static void main(String[] args) throws Exception {
        if (!Files.isDirectory(Path.of(args[1]))) {
            System.out.printf("%-20s Built%n", args[0]);
            return;
        }
        int[] counts = new int[4];
        String[] tags = {"testcase", "failure", "error", "skipped"};
        try (DirectoryStream<Path> reports = Files.newDirectoryStream(Path.of(args[1]), "TEST-*.xml")) {
            for (Path file : reports) {
                Document report = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file.toFile());
                for (int i = 0; i < tags.length; i++) {
                    counts[i] += report.getElementsByTagName(tags[i]).getLength();
                }
            }
        }
        System.out.printf(
                "%-20s Tests run: %d, Failures: %d, Errors: %d, Skipped: %d%n",
                args[0], counts[0], counts[1], counts[2], counts[3]);
    }
}
