#include "clients/cli/flags.h"

#include <CLI/CLI.hpp>
#include <cstdint>
#include <memory>
#include <sstream>
#include <string>

#include "absl/strings/str_join.h"
#include "clients/cli/annotate.h"
#include "clients/cli/completion/completion.h"
#include "clients/cli/evaluate.h"
#include "clients/cli/extract.h"
#include "clients/cli/flag_kinds.h"
#include "clients/cli/inspect.h"
#include "clients/cli/publish.h"
#include "clients/cli/pull.h"
#include "clients/cli/serve_flags.h"
#include "clients/cli/suggest.h"
#include "clients/cli/terminal.h"
#include "clients/cli/train.h"
#include "clients/cli/train_detectors.h"
#include "common/feature_layout.h"
#include "common/status.h"

namespace tagbank {
namespace {

// Adds a command: `define` ties its flags to its options, and `run` gets those once they are
// parsed.
template <typename Options>
void AddCommand(CLI::App& app, Command& chosen, const std::string& name, const std::string& summary,
                void (*define)(CLI::App&, Options&), absl::Status (*run)(const Options&)) {
  auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, summary);
  define(*command, *options);
  command->callback([&chosen, options, run] { chosen = [options, run] { return run(*options); }; });
}

void AddPaths(CLI::App& command, std::vector<std::string>& paths) {
  command.add_option("PATH", paths, "Pictures, and folders to search for them")
      ->required()
      ->type_name("");
}

template <typename Options>
void AddLibraryFlags(CLI::App& command, Options& options) {
  const auto check = [](const std::string& text) {
    return std::string(Shard::Parse(text).status().message());
  };
  const auto set = [&options](const std::string& text) { options.shard = *Shard::Parse(text); };
  command.add_option_function<std::string>("--shard", set, "Take only part I of N, counted from 0")
      ->type_name("I/N")
      ->check(check);
  command.add_flag("--skip-broken", options.skip_broken, "Succeed even if some files are damaged");
}

CLI::Option* AddFeatures(CLI::App& command, std::vector<std::string>& features) {
  return AddList(command, "--features", "F", features,
                 "Any of " + absl::StrJoin(kFeatureNames, ", "));
}

CLI::Option* AddDetectors(CLI::App& command, std::vector<std::string>& sources) {
  return command
      .add_option("--detectors", sources,
                  "Detectors or a codebook: from train-detectors, the Object Bank release or a "
                  "model; may be repeated")
      ->allow_extra_args(false)
      ->option_text("DIR");
}

void AddWorkshop(CLI::App& command, WorkshopOptions& options) {
  CLI::Option* cache = AddText(command, "--cache", "DIR", options.cache,
                               "Where to keep features (default: features/ in the home folder)");
  command.add_flag("--no-cache", options.no_cache, "Keep no features")->excludes(cache);
  AddThreads(command, options.threads);
  AddPrecision(command, options.precision);
}

template <typename Options>
void AddRules(CLI::App& command, Options& options, const std::string& default_mode) {
  AddText(command, "--rules", "FILE", options.rules, "Add these exclusions and implications");
  AddChoice(command, "--reasoning", options.reasoning, ReasoningModeNames(),
            "How rules are applied (default: " + default_mode + ")");
}

void AnnotateFlags(CLI::App& command, AnnotateOptions& options) {
  AddPaths(command, options.paths);
  AddText(command, "--model", "NAME|DIR", options.model, "The model (default: default)");
  CLI::Option* server =
      AddServer(command, options.server, options.security, "Send the pictures to this server");
  AddChoice(command, "--format", options.format, AnnotateFormatNames(),
            "xmp writes a sidecar for each picture (default: table, or as --out ends)");
  AddText(command, "--out", "FILE", options.out, "Write to this file, or resume it");
  command.add_flag("--short-names", options.short_names,
                   "Name new sidecars photo.xmp, for Lightroom, and not photo.cr2.xmp");
  AddLibraryFlags(command, options);
  CLI::Option* cache = AddText(command, "--cache", "DIR", options.cache,
                               "Keep features here, so that no picture is decoded twice")
                           ->excludes(server);
  command.add_flag("--default-cache", options.default_cache, "Keep them where train does")
      ->excludes(cache)
      ->excludes(server);
  CLI::Option* only = AddList(command, "--only", "LABEL", options.only,
                              "List just these labels, which may be any words");
  command.add_flag("--all", options.all, "List every label, best first")->excludes(only);
  AddNumber(command, "--max-labels", "N", options.max_labels, 1, INT32_MAX,
            "List at most this many, parents first")
      ->excludes(only);
  AddRules(command, options, "the model's");
  AddList(command, "--present", "LABEL", options.present, "Labels known to be true");
  AddList(command, "--absent", "LABEL", options.absent, "Labels known to be false");
  command.add_flag("--explain", options.explain, "Say which objects and regions drove each label");
  AddThreads(command, options.threads,
             "Cores to use (default: all); with --server, calls in flight (default: 16)");
  AddPrecision(command, options.precision)->excludes(server);
}

void ExtractFlags(CLI::App& command, ExtractOptions& options) {
  AddPaths(command, options.paths);
  AddFeatures(command, options.features)->required();
  AddText(command, "--out", "FILE.npy", options.out,
          "Gets a float32 row for each picture, and FILE.npy.jsonl its path")
      ->required();
  AddLibraryFlags(command, options);
  AddDetectors(command, options.detectors);
  AddThreads(command, options.threads);
  AddPrecision(command, options.precision);
}

void InspectFlags(CLI::App& command, InspectOptions& options) {
  CLI::Option* model = AddText(command, "MODEL,--model", "NAME|DIR", options.model,
                               "The model (default: default; with --server, all)");
  CLI::Option* server = AddServer(command, options.server, options.security, "Ask this server");
  AddList(command, "--only", "LABEL", options.only, "Show the weights of these labels")
      ->excludes(server);
  AddText(command, "--report", "FILE.html", options.report, "Also draw the weights in a page")
      ->excludes(server);
  command.add_flag("--vocabulary", options.vocabulary, "Print the built-in vocabulary, to edit")
      ->excludes(model)
      ->excludes(server);
}

void PullFlags(CLI::App& command, PullOptions& options) {
  AddExistingFolder(command, "--from", options.from,
                    "Copy the backbone's files from here, with no network");
  AddThreads(command, options.threads);
}

void TrainFlags(CLI::App& command, TrainOptions& options) {
  CLI::Option* data = AddText(command, "DATA", "", options.data,
                              "A folder with a folder for each label, or CSV, COCO, VOC or YOLO");
  CLI::Option* words = AddText(command, "--words", "FILE", options.words,
                               "Learn from a list of words or a vocabulary, with no pictures");
  words->excludes(data);
  AddText(command, "--out", "DIR", options.out, "The folder for the model")->required();
  CLI::Option* extend = AddText(command, "--extend", "NAME|DIR", options.extend,
                                "Add the labels to this model's, from a few examples each");
  command.add_flag("--fast", options.fast, "Merge like patches, as the default model does")
      ->excludes(extend);
  for (CLI::Option* flag : {
           AddFeatures(command, options.features),
           AddChoice(command, "--classifier", options.classifier, ClassifierNames(), "The learner"),
           command.add_flag("--smart-sampling", options.smart_sampling,
                            "With chi2-svm, train each label on the pictures near its boundary"),
           AddDetectors(command, options.detectors),
           AddNumber(command, "--keep-values", "PERCENT", options.keep_values_percent, 1e-6, 100.0,
                     "Compress the bank to this share of its values"),
           AddNumber(command, "--keep-objects", "K", options.keep_objects, 1, INT32_MAX,
                     "Compress the bank to this many objects"),
           command.add_flag("--multi-label", options.multi_label,
                            "Score labels apart, even if each picture has exactly one"),
       }) {
    flag->excludes(words)->excludes(extend);
  }
  AddRules(command, options, "joint");
  AddWorkshop(command, options.workshop);
}

void TrainDetectorsFlags(CLI::App& command, TrainDetectorsOptions& options) {
  AddText(command, "DATA", "", options.data,
          "Pictures with boxes or masks; for a codebook, any pictures")
      ->required();
  AddText(command, "--out", "DIR", options.out, "The folder for the detectors")->required();
  AddList(command, "--features", "F", options.features,
          "hog-bank (the default for boxes), stuff-bank (for masks), object-bank, sift or "
          "opponent-sift");
  AddDetectors(command, options.detectors);
  AddText(command, "--test", "DATA", options.test, "Also measure the detectors on this set");
  AddNumber(command, "--min-score", "S", options.min_score, 0.0, 1.0,
            "Drop detectors that validate below this");
  AddNumber(command, "--words", "N", options.words, 2, 65'536, "The size of a codebook");
  AddWorkshop(command, options.workshop);
}

void EvaluateFlags(CLI::App& command, EvaluateOptions& options) {
  AddText(command, "DATA", "", options.data, "Labelled pictures, as for train")->required();
  AddText(command, "--model", "NAME|DIR", options.model, "The model (default: default)");
  AddChoice(command, "--format", options.format,
            {{"table", EvaluateFormat::kTable}, {"json", EvaluateFormat::kJson}},
            "How to print the measures");
  AddText(command, "--report", "FILE.html", options.report,
          "Also write curves and the worst mistakes");
  AddText(command, "--similarity", "FILE", options.similarity,
          "How alike labels are, for semantic R-precision");
  AddRules(command, options, "the model's");
  AddWorkshop(command, options.workshop);
}

void SuggestFlags(CLI::App& command, SuggestOptions& options) {
  AddPaths(command, options.paths);
  AddText(command, "--model", "NAME|DIR", options.model, "The model to improve")->required();
  AddList(command, "--only", "LABEL", options.only,
          "The labels to improve (default: those learnt from pictures)");
  AddNumber(command, "--count", "N", options.count, 1, 1000,
            "How many pictures to list (default: 20)");
  AddChoice(command, "--format", options.format,
            {{"table", AnnotateFormat::kTable}, {"jsonl", AnnotateFormat::kJsonl}},
            "How to print the results");
  AddWorkshop(command, options.workshop);
}

void PublishFlags(CLI::App& command, PublishOptions& options) {
  AddText(command, "DIR", "", options.source, "A model's folder")->required();
  AddText(command, "--name", "NAME", options.name, "The name to serve it by")->required();
  AddExistingFolder(command, "--models", options.models,
                    "The folder that servers read (default: models/ in the home folder)");
}

void AddCompletion(CLI::App& app, Command& chosen) {
  CLI::App* command = app.add_subcommand("completion", "Print a shell's completion script");
  auto shell = std::make_shared<std::optional<Shell>>();
  const std::map<std::string, Shell> shells = {
      {"bash", Shell::kBash}, {"fish", Shell::kFish}, {"zsh", Shell::kZsh}};
  AddChoice(*command, "SHELL", *shell, shells, "The shell")->required();
  command->callback([&app, &chosen, shell] {
    chosen = [script = CompletionScript(app, shell->value())] { return Print(script); };
  });
}

// The arguments as CLI11 takes them: last first. It would read a folder called "[2019]" as a list,
// unless each character is doubled.
std::vector<std::string> Arguments(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string_view argument = argv[i];
    const int copies = argument.starts_with('[') && argument.ends_with(']') ? 2 : 1;
    std::string& escaped = arguments.emplace_back();
    for (const char character : argument) escaped.append(copies, character);
  }
  return arguments;
}

}  // namespace

absl::StatusOr<Command> ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Labels photos, on your own machine.", "tagbank");
  app.set_version_flag("--version", "tagbank " TAGBANK_VERSION);
  app.require_subcommand(0, 1);
  Command chosen;
  AddCommand(app, chosen, "annotate", "Label pictures", AnnotateFlags, RunAnnotate);
  AddCommand(app, chosen, "train", "Make a model of your own labels", TrainFlags, RunTrain);
  AddCommand(app, chosen, "train-detectors", "Learn detectors from boxes or masks, or a codebook",
             TrainDetectorsFlags, RunTrainDetectors);
  AddCommand(app, chosen, "evaluate", "Measure a model on labelled pictures", EvaluateFlags,
             RunEvaluate);
  AddCommand(app, chosen, "suggest", "List the pictures most worth labelling next", SuggestFlags,
             RunSuggest);
  AddCommand(app, chosen, "extract", "Write pictures' features to a NumPy file", ExtractFlags,
             RunExtract);
  AddCommand(app, chosen, "inspect", "Describe a model", InspectFlags, RunInspect);
  AddCommand(app, chosen, "pull", "Fetch and verify the backbone, and make the default model",
             PullFlags, RunPull);
  AddCommand(app, chosen, "publish", "Check a model, and swap it in for servers to load",
             PublishFlags, RunPublish);
  AddCommand(app, chosen, "serve", "Run the services, over gRPC and HTTP", ServeFlags, RunServe);
  AddCompletion(app, chosen);
  try {
    app.parse(Arguments(argc, argv));
  } catch (const CLI::Success& request) {  // --help or --version
    std::ostringstream text;
    app.exit(request, text);
    return [help = text.str()] { return Print(help); };
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    return Invalid(error.what(), "; see tagbank ", command, "--help");
  }
  if (!chosen) return Invalid("name a command, such as annotate; see tagbank --help");
  return chosen;
}

}  // namespace tagbank
