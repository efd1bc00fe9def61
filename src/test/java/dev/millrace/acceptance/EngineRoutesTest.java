package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Model;
import ai.djl.pytorch.jni.LibUtils;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.gpu.EngineReport;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The two ways to a CUDA build, as far as they go with no GPU and no network: the CPU's libraries stand in for that build. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class EngineRoutesTest {
    @TempDir
    Path folder;

    @BeforeAll
    static void onlyWithTheCpuBuild() {
        assumeTrue(EngineReport.load().flavor().equals("cpu"), "is for the CPU's build");
    }

    /** Takes two runs of training. */
    public static void main(String[] args) {
        try (Model model = Models.network()) {
            for (int run = 0; run < 2; run++) {
                Models.classifying(model)
                        .fit(
                                DataLoader.from(Dataset.byRow(10, Models.Point::of))
                                        .build(),
                                1);
            }
        }
    }

    private Launcher.Result doctor(Map<String, String> variables) throws Exception {
        ProcessBuilder command = Launcher.command("doctor", "--json");
        command.environment().putAll(variables);
        command.environment().put("DJL_CACHE_DIR", folder.resolve("cache").toString());
        command.environment().put("DJL_OFFLINE", "true");
        return Launcher.run(command);
    }

    private static Path libtorchIn(Path target) throws IOException {
        Files.createDirectories(target);
        try (Stream<Path> libraries = Files.list(Path.of(LibUtils.getLibtorchPath()))) {
            for (Path library : libraries.toList()) {
                Files.createSymbolicLink(target.resolve(library.getFileName()), library);
            }
        }
        return target;
    }

    @Test
    void doctor_saysWhatIsLoaded_andNamesBothRoutes() {
        JsonNode report = Launcher.call("doctor", "--json").last();

        assertThat(report.fieldNames()).toIterable().containsExactly("engine", "flavor", "gpus", "advice");
        assertThat(report.toString()).startsWith("{\"engine\":\"PyTorch 2.7.1\",\"flavor\":\"cpu\",\"gpus\":0,");
        assertThat(report.get("advice").asText())
                .contains("for the CPU only", "MILLRACE_CUDA=1", "PYTORCH_LIBRARY_PATH");
    }

    @Test
    void askedFor_djlGoesForItsCudaDownload_andLoadsWhatThatLeaves() throws Exception {
        Launcher.Result offline = doctor(Map.of("MILLRACE_CUDA", "1"));
        assertThat(offline.exit()).isEqualTo(1);
        assertThat(offline.out()).contains("\"engine\":\"none\"", "DJL_OFFLINE forbids the download");

        Path downloaded = libtorchIn(folder.resolve("cache/pytorch/2.7.1-cu128-linux-x86_64"));

        assertThat(doctor(Map.of("MILLRACE_CUDA", "1")).last().get("advice").asText())
                .contains("from " + downloaded);
    }

    @Test
    void aLibtorchOfTheUsersOwn_winsOverTheCpuJar_orItsFailureIsExplained() throws Exception {
        Path own = libtorchIn(folder.resolve("own"));
        Files.delete(own.resolve("0.36.0-libdjl_torch.so"));
        var variables =
                Map.of("PYTORCH_LIBRARY_PATH", own.toString(), "PYTORCH_VERSION", "2.7.1", "PYTORCH_FLAVOR", "cpu");
        assertThat(doctor(variables).last().get("advice").asText()).contains("from " + own);

        Files.delete(own.resolve("libtorch_cpu.so"));
        Files.writeString(own.resolve("libtorch_cpu.so"), "cut short");

        assertThat(doctor(variables).out()).contains("The libtorch in " + own + " cannot be loaded", "libtorch_cpu.so");
    }

    @Test
    void trainingOnTheCpu_besideADriver_saysSoOnce() throws Exception {
        // Any library under the driver's name will do, since it is only loaded.
        Files.createSymbolicLink(folder.resolve("libcuda.so.1"), Path.of(LibUtils.getLibtorchPath(), "libc10.so"));

        assertThat(Launcher.run(Launcher.java(
                                "-Djna.library.path=" + folder, getClass().getName()))
                        .err())
                .containsOnlyOnce("Training on the CPU, though this machine has an NVIDIA driver")
                .contains("MILLRACE_CUDA=1");
    }
}
