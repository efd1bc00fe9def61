package dev.millrace.cli;

import dev.millrace.gpu.EngineReport;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "doctor", description = "Says which engine is loaded, which devices it sees, and how to get a GPU.")
final class DoctorCommand implements Callable<Integer> {
    @Mixin
    Output output = new Output();

    record Json(String engine, String flavor, int gpus, String advice) {}

    /** Having no GPU is no failure, and having no engine is. */
    @Override
    public Integer call() {
        EngineReport report = EngineReport.load();
        output.result(
                new Json(report.engine(), report.flavor(), report.gpus(), report.advice()),
                Output.format(
                                "Engine: %s%nBuild:  %s%nGPUs:   %d%n%n%s",
                                report.engine(),
                                report.flavor(),
                                report.gpus(),
                                report.advice().replace(". ", ".\n"))
                        .strip());
        return report.isLoaded() ? 0 : 1;
    }
}
