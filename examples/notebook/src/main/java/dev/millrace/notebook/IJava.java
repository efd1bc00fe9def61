package dev.millrace.notebook;

import io.github.spencerpark.jupyter.kernel.BaseKernel;
import io.github.spencerpark.jupyter.kernel.display.DisplayData;
import io.github.spencerpark.jupyter.kernel.display.mime.MIMEType;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/** Connects Millrace to an IJava kernel. Call it once, in a notebook's first cell:
 *
 * <pre>{@code
 * dev.millrace.notebook.IJava.connect(getKernelInstance());
 * }</pre>
 */
public final class IJava {
    private static final List<String> PACKAGES =
            List.of("features", "files", "gpu", "kafka", "loaders", "rows", "sampling", "streams", "vision");

    private IJava() {}

    /** Shows Millrace's objects as tables and pictures from now on, and imports its packages and {@link Notebook}'s helpers. */
    public static void connect(BaseKernel kernel) throws Exception {
        for (Class<?> type : Html.TYPES) {
            kernel.getRenderer()
                    .createRegistration(type)
                    .preferring(MIMEType.TEXT_HTML)
                    .register((value, context) -> context.renderIfRequested(MIMEType.TEXT_HTML, () -> Html.of(value)));
        }
        Notebook.showPlotsIn(first -> show(kernel, first));

        StringBuilder imports =
                new StringBuilder("import java.nio.file.*; import java.time.*; import java.util.stream.*;");
        imports.append("import static dev.millrace.notebook.Notebook.*;");
        // A user may have left out the modules for files or Kafka.
        ClassLoader jars = IJava.class.getClassLoader();
        PACKAGES.stream()
                .filter(name -> jars.getResource("dev/millrace/" + name + "/package-info.class") != null)
                .forEach(name ->
                        imports.append("import dev.millrace.").append(name).append(".*;"));
        if (jars.getResource("dev/millrace/testkit/LocalBroker.class") != null) {
            imports.append("import dev.millrace.testkit.LocalBroker;");
        }
        kernel.eval(imports.toString());
    }

    /** Returns what replaces the output. */
    private static Consumer<String> show(BaseKernel kernel, String first) {
        String id = UUID.randomUUID().toString();
        DisplayData shown = html(first);
        shown.setDisplayId(id);
        kernel.display(shown);
        return later -> kernel.getIO().display.updateDisplay(id, html(later));
    }

    private static DisplayData html(String text) {
        DisplayData data = new DisplayData();
        data.putHTML(text);
        return data;
    }
}
