import dev.millrace.features.*;
import dev.millrace.files.*;
import dev.millrace.gpu.*;
import dev.millrace.kafka.*;
import dev.millrace.loaders.*;
import dev.millrace.notebook.Html;
import dev.millrace.rows.*;
import dev.millrace.sampling.*;
import dev.millrace.streams.*;
import dev.millrace.testkit.LocalBroker;
import dev.millrace.vision.*;
import java.nio.file.*;
import java.time.*;
import java.util.stream.*;
import static dev.millrace.notebook.Notebook.*;

Html.TYPES.forEach(type -> getKernelInstance().getRenderer().createRegistration(type)
        .preferring(io.github.spencerpark.jupyter.kernel.display.mime.MIMEType.TEXT_HTML)
        .register((value, context) -> context.renderIfRequested(
                io.github.spencerpark.jupyter.kernel.display.mime.MIMEType.TEXT_HTML, () -> Html.of(value))));

connect(first -> {
    String id = display(first, "text/html");
    return html -> updateDisplay(id, html, "text/html");
});
