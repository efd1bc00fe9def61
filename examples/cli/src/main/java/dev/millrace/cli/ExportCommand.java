package dev.millrace.cli;

import dev.millrace.gpu.TableModel;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        description = "Writes a snapshot for PyTorch: a module as TorchScript, and the default network as safetensors.")
final class ExportCommand implements Runnable {
    @Parameters(index = "0", paramLabel = "SNAPSHOT", description = "The model.zip that train wrote.")
    Path snapshot = Path.of("");

    @Parameters(index = "1", paramLabel = "FILE", description = "The file to write.")
    Path file = Path.of("");

    @Override
    public void run() {
        if (file.toAbsolutePath().normalize().equals(snapshot.toAbsolutePath().normalize())) {
            throw new IllegalArgumentException("That would replace the snapshot; name another file");
        }
        try (TableModel model = TableModel.load(snapshot)) {
            model.export(file);
        }
    }
}
