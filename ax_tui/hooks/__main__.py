from ax_tui.hooks.runner import main

main()
